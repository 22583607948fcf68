# The numbers printed in Shen et al., "A Comprehensive Study of Deep Learning Compiler Bugs"
# (ESEC/FSE 2021, doi:10.1145/3468264.3468591), exactly as printed. Triples follow `projects`.

projects: [TVM, Glow, nGraph]

table1:
  start: ["2019-07-30", "2019-07-12", "2019-04-25"]
  end: ["2020-11-08", "2020-10-21", "2020-07-25"]
  candidates: [845, 271, 245]
  bugs: [318, 145, 140]
  all_candidates: 1361
  all_bugs: 603

figure2:
  Type Problem: [59, 31, 26]
  Incorrect Code Logic: [52, 30, 20]
  Tensor Shape Problem: [48, 11, 21]
  API Misuse: [29, 12, 18]
  Incorrect Exception Handling: [25, 27, 6]
  Misconfiguration: [12, 9, 21]
  Incompatibility: [26, 9, 6]
  Incorrect Assignment: [21, 5, 10]
  Incorrect Numerical Computation: [16, 2, 5]
  Others: [9, 5, 3]
  Typo: [13, 0, 3]
  Concurrency: [8, 4, 1]

table2:
  Tensor Type Problem: [31, 20, 11]
  Conventional Type Problem: [16, 8, 10]
  Node Type Problem: [12, 3, 5]

table3:
  API Missing/Redundancy: [1, 2, 2]
  Condition Missing/Redundancy: [9, 2, 5]
  Wrong API Receiver: [3, 2, 1]
  Wrong API Name: [9, 4, 5]
  Wrong API Args: [7, 2, 5]
wrong_api:
  kinds: &wrong [Wrong API Receiver, Wrong API Name, Wrong API Args]
  together: [19, 8, 11]

table4:
  Internal: [3, 2, 1]
  External: [19, 6, 5]
  Resource: [4, 1, 0]

# Printed in the text, for all three compilers together.
code_logic:
  Incorrect Optimization Code Logic: 55
  Incorrect Non-optimization Code Logic: 47

table5:
  Crash: [207, 85, 66]
  Wrong Code: [76, 35, 40]
  Bad Performance: [6, 2, 3]
  Hang: [4, 1, 0]
  Build Failure: [13, 14, 23]
  Unreported: [12, 8, 8]

table6_columns: [Crash, Wrong Code, Bad Performance, Build Failure, Hang, Unreported, Total]
table6:
  Type Problem: [75, 29, 1, 3, 1, 7, 116]
  Incorrect Code Logic: [41, 43, 8, 0, 3, 7, 102]
  Tensor Shape Problem: [54, 24, 1, 0, 0, 1, 80]
  API Misuse: [38, 19, 1, 0, 0, 1, 59]
  Incorrect Exception Handling: [51, 6, 0, 0, 1, 0, 58]
  Misconfiguration: [1, 0, 0, 40, 0, 1, 42]
  Incompatibility: [29, 5, 0, 5, 0, 2, 41]
  Incorrect Assignment: [23, 8, 0, 0, 0, 5, 36]
  Incorrect Numerical Computation: [11, 11, 0, 0, 0, 1, 23]
  Others: [13, 2, 0, 2, 0, 0, 17]
  Typo: [13, 1, 0, 0, 0, 2, 16]
  Concurrency: [9, 3, 0, 0, 0, 1, 13]

# Percent of each compiler's bugs that have a stage. The paper prints no counts.
figure6:
  Model Loading: [25.59, 27.34, 4.31]
  High-Level IR Transformation: [38.05, 35.16, 73.28]
  Low-Level IR Transformation: [36.36, 37.5, 22.41]

# Percent of the bugs that name a framework.
framework_bugs: 108
frameworks:
  PyTorch: 31.48
  ONNX: 29.63
  TensorFlow: 21.3
  Keras: 4.63
  TFLite: 4.63
  MXNet: 3.7
  CoreML: 2.78
  Caffe2: 1.85

# Spearman's correlation for the first and second project, first and third, second and third.
figure7:
  root_cause: [0.8, 0.74, 0.76]
  symptom: [1, 1, 1]

table7:
  - {version: v0.7, root_cause: Type Problem, symptom: Crash, status: fixed, bugs: 3}
  - {version: v0.7, root_cause: Tensor Shape Problem, symptom: Crash, status: fixed, bugs: 2}
  - {version: v0.8dev, root_cause: Incorrect Exception Handling, symptom: Crash, status: awaiting a reply, bugs: 3}

# In-text figures that no row of the workbook can confirm. The key names the LaTeX macro.
quoted:
  KappaFirstRound: {check: "method: kappa on the first 5%", value: "0.30"}
  KappaAfterTraining: {check: "method: kappa at 10%", value: "0.85"}
  KappaLaterRounds: {check: "method: kappa in later rounds is above", value: "0.95"}
  FuzzBugs: {check: "table7: bugs found", value: 8}
  FuzzDays: {check: "table7: days of testing", value: 2}
  FuzzFalseAlarms: {check: "table7: false alarms", value: 1}

# In-text percentages: the bugs with `label` in `column`, among those that have any label there,
# or one of `among`, or belong to `project`. The key names the LaTeX macro.
percentages:
  TypeProblem: {finding: 1, value: 19.23, column: root_cause, label: Type Problem}
  CodeLogic: {finding: 2, value: 16.92, column: root_cause, label: Incorrect Code Logic}
  TensorShape: {finding: 3, value: 13.27, column: root_cause, label: Tensor Shape Problem}
  WrongApi: {finding: 4, value: 64.41, column: subcause, label: *wrong, among: table3}
  WrongReceiver: {finding: 4, value: 15.79, column: subcause, label: Wrong API Receiver, among: *wrong}
  WrongName: {finding: 4, value: 47.37, column: subcause, label: Wrong API Name, among: *wrong}
  WrongArguments: {finding: 4, value: 36.84, column: subcause, label: Wrong API Args, among: *wrong}
  External: {finding: 4, value: 73.17, column: subcause, label: External, among: table4}
  Internal: {finding: 4, value: 14.63, column: subcause, label: Internal, among: table4}
  Resource: {finding: 4, value: 12.2, column: subcause, label: Resource, among: table4}
  Crash: {finding: 5, value: 59.37, column: symptom, label: Crash}
  WrongCode: {finding: 6, value: 25.04, column: symptom, label: Wrong Code}
  WrongCodeTvm: {finding: 6, value: 23.9, column: symptom, label: Wrong Code, project: TVM}
  WrongCodeGlow: {finding: 6, value: 24.14, column: symptom, label: Wrong Code, project: Glow}
  WrongCodeNgraph: {finding: 6, value: 28.57, column: symptom, label: Wrong Code, project: nGraph}
  Hang: {finding: 7, value: 0.83, column: symptom, label: Hang}
  BadPerformance: {finding: 7, value: 1.82, column: symptom, label: Bad Performance}
  BuildFailure: {finding: 7, value: 8.29, column: symptom, label: Build Failure}
  BuildFailureTvm: {finding: 7, value: 4.09, column: symptom, label: Build Failure, project: TVM}
  BuildFailureGlow: {finding: 7, value: 9.66, column: symptom, label: Build Failure, project: Glow}
  BuildFailureNgraph: {finding: 7, value: 16.43, column: symptom, label: Build Failure, project: nGraph}
  HighLevel: {finding: 10, value: 44.92, column: stage, label: High-Level IR Transformation}
  LowLevel: {finding: 10, value: 33.64, column: stage, label: Low-Level IR Transformation}
  ModelLoading: {finding: 11, value: 21.44, column: stage, label: Model Loading}

# Pairs that the text says never occur. `correction` marks a slip of the paper: it is what the
# paper's own Table 6 holds. Only that exact value counts as an erratum; any other differs.
never:
  - {finding: 8, column: root_cause, label: Type Problem, symptom: Build Failure, correction: 3}
  - {finding: 8, column: subcause, label: Incorrect Optimization Code Logic, symptom: Build Failure}
  - {finding: 9, column: root_cause, label: Misconfiguration, symptom: Wrong Code}
  - {finding: 9, column: root_cause, label: Typo, symptom: Wrong Code, correction: 1}

# The text puts every root-cause correlation above 0.74; Figure 2's counts give one just below.
correlations_above: {value: 0.74, correction: 0.738}
