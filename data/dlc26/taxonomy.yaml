name: fse21
description: The categories of Shen et al., "A Comprehensive Study of Deep Learning Compiler Bugs" (ESEC/FSE
  2021). The definitions, examples and tie-break rules are bugstudy's own.
dimensions:
- key: root_cause
  title: Root cause
  question: What was wrong in the code?
  subcategory_key: subcause
  categories:
  - name: Type Problem
    definition: A type is converted, checked or inferred wrongly.
    example: A cast is lost, so an int64 index meets an int32 bound.
    aliases:
    - type
    subcategories:
    - name: Tensor Type Problem
      definition: The element type of a tensor.
      example: Quantized addition reads its int8 operands as floats.
      aliases:
      - tensor type
      - tensor
    - name: Conventional Type Problem
      definition: The type of an ordinary variable in the compiler's own code.
      example: A buffer size is kept in a 32-bit integer and wraps around.
      aliases:
      - conventional type
      - conventional
    - name: Node Type Problem
      definition: The kind of a node in the graph or IR.
      example: A pass assumes that every argument is a call, and meets a tuple.
      aliases:
      - node type
      - node
  - name: Incorrect Code Logic
    definition: An algorithm that spans several statements does the wrong thing.
    example: A traversal visits users before their inputs.
    aliases:
    - code logic
    - logic
    subcategories:
    - name: Incorrect Optimization Code Logic
      definition: The algorithm is an optimization.
      example: Dead-code elimination removes a node that has a side effect.
      aliases:
      - optimization logic
      - optimization
    - name: Incorrect Non-optimization Code Logic
      definition: The algorithm is anything but an optimization.
      example: The importer wires a loop's outputs in the wrong order.
      aliases:
      - non-optimization logic
      - non-optimization
  - name: Tensor Shape Problem
    definition: A tensor's shape or layout is matched, inferred or transformed wrongly.
    example: Pooling takes the channel count from axis 1 although the layout is NHWC.
    aliases:
    - tensor shape
    - shape
  - name: API Misuse
    definition: The developer misunderstood a function, the project's own or a library's.
    example: The code calls resize where it needs reserve.
    aliases:
    - api
    subcategories:
    - name: API Missing/Redundancy
      definition: A call is missing, or should not be there.
      example: A stream is read without first being synchronized.
      aliases:
      - api missing/redundant
      - call missing/redundant
    - name: Condition Missing/Redundancy
      definition: The check that guards a call is missing, or should not be there.
      example: front() is called on a list that may be empty.
      aliases:
      - condition missing/redundant
    - name: Wrong API Receiver
      definition: The right method is called on the wrong object.
      example: The old node's name is set, not its replacement's.
      aliases:
      - wrong receiver
    - name: Wrong API Name
      definition: The wrong function is called.
      example: floor_divide is called where truncating division is meant.
      aliases:
      - wrong name
    - name: Wrong API Args
      definition: The right function gets the wrong arguments.
      example: Source and destination are swapped in a copy.
      aliases:
      - wrong arguments
      - wrong api arguments
  - name: Incorrect Exception Handling
    definition: An error is not raised, is raised needlessly, or carries a wrong message.
    example: An unsupported attribute passes silently instead of being refused.
    aliases:
    - exception handling
    - exception
  - name: Misconfiguration
    definition: The build, packaging or other configuration is wrong.
    example: A CMake target omits a library that it must link.
    aliases:
    - configuration
  - name: Incompatibility
    definition: Two parts that should work together no longer fit.
    example: A dependency renames a function that the importer calls.
    aliases:
    - compatibility
    subcategories:
    - name: Internal
      definition: Two of the project's own interfaces.
      example: A caller keeps the old signature after a refactoring.
      aliases:
      - internal incompatibility
    - name: External
      definition: The project and a third-party library or tool.
      example: A new LLVM release removes a constructor.
      aliases:
      - external incompatibility
    - name: Resource
      definition: The project and a device, or the size of an input.
      example: A kernel asks for more threads than the GPU offers.
      aliases:
      - resource incompatibility
  - name: Incorrect Assignment
    definition: A variable gets the wrong value, or none.
    example: A flag is read before anything sets it.
    aliases:
    - assignment
  - name: Incorrect Numerical Computation
    definition: A calculation has a wrong operator or operand, or divides by zero.
    example: A mean divides by the padded window's size.
    aliases:
    - numerical computation
    - numerical
  - name: Others
    definition: A rare cause that fits no other category.
    example: An operator is implemented but never registered.
    aliases:
    - other
  - name: Typo
    definition: A slip of the keyboard.
    example: An attribute is looked up as "strdies".
  - name: Concurrency
    definition: Threads, locks or critical regions are handled wrongly.
    example: Two threads fill one cache without a lock.
  rules_source: Not the paper's. A model drew these rules for bugstudy from 503 of the authors' labels,
    without reading the 100 that were set aside.
  rules:
  - text: 'Take the first that fits: build files only (Misconfiguration), error reporting only (Incorrect
      Exception Handling), an outside change (Incompatibility), the subject (Type Problem, Tensor Shape
      Problem, Concurrency), the kind of a small edit (Typo, Incorrect Numerical Computation, API Misuse,
      Incorrect Assignment), then Incorrect Code Logic.'
  - text: A fix confined to CMake, Docker, packaging or install scripts is Misconfiguration, unless it
      pins or swaps a dependency's version because that version broke something.
    categories:
    - Misconfiguration
    - Incompatibility
  - text: Rewording or enriching an error message, catching or propagating an error, adding a check that
      refuses bad input, and loosening an over-strict assertion are Incorrect Exception Handling. A check
      that was wrong about an element type, a rank or a shape goes with that subject instead.
    categories:
    - Incorrect Exception Handling
    - Type Problem
    - Tensor Shape Problem
  - text: If the fix follows a version or the specification of a framework, operator set, LLVM, CUDA or
      a host compiler, it is Incompatibility (External), whatever the edit. Keep Internal for code that
      the project's own change of interface left behind.
    categories:
    - Incompatibility
    - API Misuse
  - text: The subject beats the kind of edit. A fix about dtypes, casts, quantized kinds, vector lanes
      or type inference is a Tensor Type Problem, even if it is one guard or one argument, or sits in
      an optimization.
    categories:
    - Type Problem
    - API Misuse
    - Incorrect Assignment
    - Incorrect Code Logic
  - text: Integer width or sign, str against bytes, const, references, containers and signatures in the
      compiler's own code are a Conventional Type Problem, and so are most fixes of C++ compile errors
      and warnings. Mistaking one class of IR node for another is a Node Type Problem.
    categories:
    - Type Problem
  - text: Ranks, axes, layouts, reshapes, broadcasts, and scalar, empty or dynamic tensors make a Tensor
      Shape Problem, in importers and passes too, however long the fix. A single wrong index, constant
      or formula in otherwise sound shape code goes by the kind of edit.
    categories:
    - Tensor Shape Problem
    - Incorrect Assignment
    - Incorrect Numerical Computation
  - text: Threads, locks, process pools and cross-thread reductions make it Concurrency, whatever the
      edit.
    categories:
    - Concurrency
  - text: For a fix of a few lines, a misspelt name is a Typo; a corrected arithmetic formula, sign, rounding
      or simplification identity is Incorrect Numerical Computation; a changed callee, receiver or argument
      list, or a guard around an existing call, is API Misuse; a changed default, initial value or right-hand
      side is Incorrect Assignment.
    categories:
    - Typo
    - Incorrect Numerical Computation
    - API Misuse
    - Incorrect Assignment
  - text: Incorrect Code Logic takes what remains, usually ten lines or more. Count passes, fusion, folding,
      schedules and tuning as optimization; count importers, analyses, printers, serializers, code emission
      and the runtime as non-optimization.
    categories:
    - Incorrect Code Logic
  - text: A missing import, include, export or registration is Others.
    categories:
    - Others
    - API Misuse
    - Misconfiguration
- key: symptom
  title: Symptom
  question: What did the user see?
  categories:
  - name: Crash
    definition: The compiler ends unexpectedly, usually with an error message.
    example: Importing a valid model stops at a failed assertion.
  - name: Wrong Code
    definition: Nothing crashes, but a result or an intermediate representation is wrong.
    example: The optimized model gives other scores than the original.
    aliases:
    - wrong result
  - name: Bad Performance
    definition: Far more time or memory is spent than should be.
    example: Compile time grows quadratically with the number of layers.
    aliases:
    - performance
  - name: Hang
    definition: The work never ends.
    example: Two rewrites undo each other forever.
  - name: Build Failure
    definition: The compiler itself cannot be built or installed.
    example: Linking fails when an optional back end is switched on.
    aliases:
    - build
  - name: Unreported
    definition: The evidence does not say what happened.
    example: A one-line fix comes with no description, issue or test.
  rules_source: Not the paper's. A model drew these rules for bugstudy from 503 of the authors' labels,
    without reading the 100 that were set aside.
  rules:
  - text: Infer the symptom from the diff and its test when the text is silent. Keep Unreported, about
      one bug in twenty, for a change with no description, issue or test, whose effect cannot be told.
    categories:
    - Unreported
  - text: Any exception, failed check, refused valid input or segmentation fault is a Crash, at compile
      time or at run time, and so is generated code that does not compile. When torn between Crash and
      Wrong Code, choose Crash.
    categories:
    - Crash
    - Wrong Code
  - text: A fix to an error message, or to how an error is raised or caught, counts as a Crash.
    categories:
    - Crash
    - Unreported
  - text: Choose Wrong Code when the old code would run through and give a wrong value, graph, shape,
      dump or other output, as with an unsound rewrite, a wrong formula or a lost attribute.
    categories:
    - Wrong Code
  - text: Build Failure is for fixes to build files, dependencies or platform support. The authors mostly
      filed a compile error or warning that was fixed in the source code as a Crash.
    categories:
    - Build Failure
    - Crash
  - text: Choose Bad Performance or Hang only if the text speaks of slowness, a missed optimization, memory
      use or not ending. The authors mostly filed leaks as a Crash.
    categories:
    - Bad Performance
    - Hang
- key: stage
  title: Stage
  question: In which stage of compilation is the bug?
  optional: true
  categories:
  - name: Model Loading
    definition: Turning a framework's model into the compiler's graph.
    example: The ONNX importer ignores an attribute.
    aliases:
    - loading
    except_projects:
    - Taichi
  - name: High-Level IR Transformation
    definition: Work on the graph or IR that does not depend on the hardware.
    example: Operator fusion merges two nodes that must stay apart.
    aliases:
    - high-level
    - high-level ir
  - name: Low-Level IR Transformation
    definition: Lowering, hardware-specific optimization and code generation.
    example: The CUDA back end emits a vector load that is not aligned.
    aliases:
    - low-level
    - low-level ir
  rules_source: Not the paper's. A model drew these rules for bugstudy from 503 of the authors' labels,
    without reading the 100 that were set aside.
  rules:
  - text: Go by where the fix is, not by where the failure showed. If a fix spans an importer and other
      code, and a model's import was what failed, it is Model Loading.
  - text: Importers, model loaders and the bridges to frameworks are Model Loading. A bridge's own graph
      fusion is high-level.
    categories:
    - Model Loading
    - High-Level IR Transformation
  - text: Graph operators with their type and shape inference, graph passes, quantization, partitioning,
      parsers, printers and the core IR and tensor classes are high-level.
    categories:
    - High-Level IR Transformation
  - text: Back ends, code generators, kernels and their schedules, loop-level passes, auto-tuning, virtual
      machines, runtimes and device managers are low-level. The authors split arithmetic simplification
      between the levels; prefer low-level.
    categories:
    - Low-Level IR Transformation
    - High-Level IR Transformation
  - text: Give no stage to build, packaging and container files, language bindings, library loading and
      general utilities. Nearly every other bug has one.
- key: framework
  title: Framework
  question: Which framework's model was being loaded?
  optional: true
  only_when:
    stage: Model Loading
  categories:
  - name: PyTorch
    definition: Models from PyTorch, traced, scripted or exported.
    example: A TorchScript graph with aten::slice fails to convert.
    aliases:
    - torch
  - name: ONNX
    definition: Models in the ONNX exchange format, whatever made them.
    example: Resize is read with the rules of an older opset.
  - name: TensorFlow
    definition: TensorFlow graphs and saved models.
    example: StridedSlice loses its ellipsis mask.
    aliases:
    - tf
  - name: Keras
    definition: Models built with the Keras API.
    example: A Dense layer without a bias cannot be imported.
  - name: TFLite
    definition: TensorFlow Lite flat buffers.
    example: A fused activation is dropped from a quantized convolution.
    aliases:
    - tensorflow lite
  - name: MXNet
    definition: MXNet symbols and Gluon blocks.
    example: A reshape with special codes is misread.
  - name: CoreML
    definition: Apple's Core ML models.
    example: A padding layer's sides are swapped.
  - name: Caffe2
    definition: Caffe2 networks.
    example: A fully connected layer's axis argument is ignored.
