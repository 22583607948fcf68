# The 2025 follow-up's categories, each with the FSE'21 category that it is counted as.
root_cause:
  code logic: Incorrect Code Logic
  shape: Tensor Shape Problem
  API misuse: API Misuse
  type: Type Problem
  exception handling: Incorrect Exception Handling
  misconfiguration: Misconfiguration
  assignment: Incorrect Assignment
  concurrency: Concurrency
  incompatibility: Incompatibility
  numerical: Incorrect Numerical Computation
  registration: Others  # The follow-up split it off from Others.
  typo: Typo
  others: Others
stage:
  loading: Model Loading
  high-level: High-Level IR Transformation
  low-level: Low-Level IR Transformation
