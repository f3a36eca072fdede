task: regression
data: d.csv
target: y
time: month
models: []
refit: true
explain: false
