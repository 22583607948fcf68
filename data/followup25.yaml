# The totals that a 2025 follow-up to the FSE'21 study prints. Its list of bugs was not found.
name: followup25
citation: >-
  Shen et al., Journal of Software 36(7), 2025: 613 newer bugs (TVM 437, Glow 84, AKG 92),
  labelled by its authors. The totals were read from excerpts of the article.
bugs: 613
labelled_by: human
counts:
  root_cause:
    code logic: 118
    shape: 87
    API misuse: 79
    type: 75
    exception handling: 69
    misconfiguration: 40
    assignment: 35
    concurrency: 30
    incompatibility: 25
    numerical: 24
    registration: 14
    typo: 9
    others: 8
  stage:
    loading: 93
    high-level: 168
    low-level: 301
