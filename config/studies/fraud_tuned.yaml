# The fraud study, with every model given the same tuning budget. Build it with:
#   snakemake --cores 2 --config studies=fraud_tuned
task: classification
data: {generator: fraud, seed: 42}
target: y
id: record_id
features: [amount, distance, merchant_type, merchant_id]
split: {column: split}
seed: 42

capacity: 0.1
models: [xgboost, lightgbm, hist_gbdt, ordered_gbdt]
tuning: {trials: 12}
folds: 3
combine: true
