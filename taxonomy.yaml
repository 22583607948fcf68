name: fse21
description: >-
  The categories of Shen et al., "A Comprehensive Study of Deep Learning Compiler Bugs"
  (ESEC/FSE 2021). The definitions, examples and tie-break rules are bugstudy's own.

dimensions:
  - key: root_cause
    title: Root cause
    question: What was wrong in the code?
    subcategory_key: subcause
    categories:
      - name: Type Problem
        definition: A type is converted, checked or inferred wrongly.
        example: A cast is lost, so an int64 index meets an int32 bound.
        aliases: [type]
        subcategories:
          - name: Tensor Type Problem
            definition: The element type of a tensor.
            example: Quantized addition reads its int8 operands as floats.
            aliases: [tensor type, tensor]
          - name: Conventional Type Problem
            definition: The type of an ordinary variable in the compiler's own code.
            example: A buffer size is kept in a 32-bit integer and wraps around.
            aliases: [conventional type, conventional]
          - name: Node Type Problem
            definition: The kind of a node in the graph or IR.
            example: A pass assumes that every argument is a call, and meets a tuple.
            aliases: [node type, node]
      - name: Incorrect Code Logic
        definition: An algorithm that spans several statements does the wrong thing.
        example: A traversal visits users before their inputs.
        aliases: [code logic, logic]
        subcategories:
          - name: Incorrect Optimization Code Logic
            definition: The algorithm is an optimization.
            example: Dead-code elimination removes a node that has a side effect.
            aliases: [optimization logic, optimization]
          - name: Incorrect Non-optimization Code Logic
            definition: The algorithm is anything but an optimization.
            example: The importer wires a loop's outputs in the wrong order.
            aliases: [non-optimization logic, non-optimization]
      - name: Tensor Shape Problem
        definition: A tensor's shape or layout is matched, inferred or transformed wrongly.
        example: Pooling takes the channel count from axis 1 although the layout is NHWC.
        aliases: [tensor shape, shape]
      - name: API Misuse
        definition: The developer misunderstood a function, the project's own or a library's.
        example: The code calls resize where it needs reserve.
        aliases: [api]
        subcategories:
          - name: API Missing/Redundancy
            definition: A call is missing, or should not be there.
            example: A stream is read without first being synchronized.
            aliases: [api missing/redundant, call missing/redundant]
          - name: Condition Missing/Redundancy
            definition: The check that guards a call is missing, or should not be there.
            example: front() is called on a list that may be empty.
            aliases: [condition missing/redundant]
          - name: Wrong API Receiver
            definition: The right method is called on the wrong object.
            example: The old node's name is set, not its replacement's.
            aliases: [wrong receiver]
          - name: Wrong API Name
            definition: The wrong function is called.
            example: floor_divide is called where truncating division is meant.
            aliases: [wrong name]
          - name: Wrong API Args
            definition: The right function gets the wrong arguments.
            example: Source and destination are swapped in a copy.
            aliases: [wrong arguments, wrong api arguments]
      - name: Incorrect Exception Handling
        definition: An error is not raised, is raised needlessly, or carries a wrong message.
        example: An unsupported attribute passes silently instead of being refused.
        aliases: [exception handling, exception]
      - name: Misconfiguration
        definition: The build, packaging or other configuration is wrong.
        example: A CMake target omits a library that it must link.
        aliases: [configuration]
      - name: Incompatibility
        definition: Two parts that should work together no longer fit.
        example: A dependency renames a function that the importer calls.
        aliases: [compatibility]
        subcategories:
          - name: Internal
            definition: Two of the project's own interfaces.
            example: A caller keeps the old signature after a refactoring.
            aliases: [internal incompatibility]
          - name: External
            definition: The project and a third-party library or tool.
            example: A new LLVM release removes a constructor.
            aliases: [external incompatibility]
          - name: Resource
            definition: The project and a device, or the size of an input.
            example: A kernel asks for more threads than the GPU offers.
            aliases: [resource incompatibility]
      - name: Incorrect Assignment
        definition: A variable gets the wrong value, or none.
        example: A flag is read before anything sets it.
        aliases: [assignment]
      - name: Incorrect Numerical Computation
        definition: A calculation has a wrong operator or operand, or divides by zero.
        example: A mean divides by the padded window's size.
        aliases: [numerical computation, numerical]
      - name: Others
        definition: A rare cause that fits no other category.
        example: An operator is implemented but never registered.
        aliases: [other]
      - name: Typo
        definition: A slip of the keyboard.
        example: An attribute is looked up as "strdies".
      - name: Concurrency
        definition: Threads, locks or critical regions are handled wrongly.
        example: Two threads fill one cache without a lock.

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
        aliases: [wrong result]
      - name: Bad Performance
        definition: Far more time or memory is spent than should be.
        example: Compile time grows quadratically with the number of layers.
        aliases: [performance]
      - name: Hang
        definition: The work never ends.
        example: Two rewrites undo each other forever.
      - name: Build Failure
        definition: The compiler itself cannot be built or installed.
        example: Linking fails when an optional back end is switched on.
        aliases: [build]
      - name: Unreported
        definition: The evidence does not say what happened.
        example: A one-line fix comes with no description, issue or test.

  - key: stage
    title: Stage
    question: In which stage of compilation is the bug?
    optional: true
    categories:
      - name: Model Loading
        definition: Turning a framework's model into the compiler's graph.
        example: The ONNX importer ignores an attribute.
        aliases: [loading]
        except_projects: [Taichi]
      - name: High-Level IR Transformation
        definition: Work on the graph or IR that does not depend on the hardware.
        example: Operator fusion merges two nodes that must stay apart.
        aliases: [high-level, high-level ir]
      - name: Low-Level IR Transformation
        definition: Lowering, hardware-specific optimization and code generation.
        example: The CUDA back end emits a vector load that is not aligned.
        aliases: [low-level, low-level ir]

  - key: framework
    title: Framework
    question: Which framework's model was being loaded?
    optional: true
    only_when: {stage: Model Loading}
    categories:
      - name: PyTorch
        definition: Models from PyTorch, traced, scripted or exported.
        example: A TorchScript graph with aten::slice fails to convert.
        aliases: [torch]
      - name: ONNX
        definition: Models in the ONNX exchange format, whatever made them.
        example: Resize is read with the rules of an older opset.
      - name: TensorFlow
        definition: TensorFlow graphs and saved models.
        example: StridedSlice loses its ellipsis mask.
        aliases: [tf]
      - name: Keras
        definition: Models built with the Keras API.
        example: A Dense layer without a bias cannot be imported.
      - name: TFLite
        definition: TensorFlow Lite flat buffers.
        example: A fused activation is dropped from a quantized convolution.
        aliases: [tensorflow lite]
      - name: MXNet
        definition: MXNet symbols and Gluon blocks.
        example: A reshape with special codes is misread.
      - name: CoreML
        definition: Apple's Core ML models.
        example: A padding layer's sides are swapped.
      - name: Caffe2
        definition: Caffe2 networks.
        example: A fully connected layer's axis argument is ignored.
