# Projects that `bugstudy mine` knows by name. Any other repository works without an entry.
#
# paper_window      first and last day that the FSE'21 paper studied (its Table 1)
# old_names         earlier names of a repository; references that use them still resolve
# imported          first and last commit time of each history that was copied in from another
#                   repository; the numbers in those commits' messages are that repository's
# release_branches  replaces the default pattern for the names of release branches
- name: TVM
  paper_window: [2019-07-30, 2020-11-08]
  repositories:
    - name: apache/tvm
      old_names: [apache/incubator-tvm, dmlc/tvm]
      imported:
        - [2018-05-29T08:47:00-07:00, 2018-05-29T08:47:00-07:00]  # NNVM
        - [2018-07-11T21:54:39-07:00, 2018-07-11T21:54:39-07:00]  # VTA
- name: Glow
  paper_window: [2019-07-12, 2020-10-21]
  repositories:
    - name: pytorch/glow
- name: nGraph
  paper_window: [2019-04-25, 2020-07-25]
  repositories:
    - name: NervanaSystems/ngraph
      old_names: [NervanaSystems/ngraph-cpp, NervanaSystems/private-ngraph-cpp]
      imported:
        - [2019-06-02T09:05:30-07:00, 2019-06-02T09:07:50-07:00]  # the MLIR back end
        - [2019-06-03T18:43:11+02:00, 2019-06-03T18:43:11+02:00]  # its last commit
    - name: NervanaSystems/ngraph-onnx
    - name: NervanaSystems/ngraph-tf
- name: Taichi
  repositories:
    - name: taichi-dev/taichi
      old_names: [yuanming-hu/taichi]
      release_branches: '(rc-)?v\d+(\.\d+)*'
