data: d.parquet
task: regression
target: y
decimal: ","
models: [linear]
explain: false
