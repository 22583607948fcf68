# Projects that `bugstudy mine` knows by name. Any other repository works without an entry.
#
# paper_window      first and last day that the FSE'21 paper studied (its Table 1)
# old_names         earlier names of a repository; references that use them still resolve
# imported          days (commit date, UTC) on which another repository's history was copied in;
#                   the numbers in those commits' subjects are that repository's
# release_branches  replaces the default pattern for the names of release branches
- name: TVM
  paper_window: [2019-07-30, 2020-11-08]
  repositories:
    - name: apache/tvm
      old_names: [apache/incubator-tvm, dmlc/tvm]
- name: Glow
  paper_window: [2019-07-12, 2020-10-21]
  repositories:
    - name: pytorch/glow
- name: nGraph
  paper_window: [2019-04-25, 2020-07-25]
  repositories:
    - name: NervanaSystems/ngraph
      old_names: [NervanaSystems/ngraph-cpp, NervanaSystems/private-ngraph-cpp]
    - name: NervanaSystems/ngraph-onnx
    - name: NervanaSystems/ngraph-tf
- name: Taichi
  repositories:
    - name: taichi-dev/taichi
      old_names: [yuanming-hu/taichi]
