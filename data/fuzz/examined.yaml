tvm: 0.27.0.post1
labelled_by: model
faults: []
false_alarms: []
