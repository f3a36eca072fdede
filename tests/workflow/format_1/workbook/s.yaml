data: d.xlsx
task: regression
target: y
categories: [zip]
models: [linear]
