# The fraud study as a review queue, with every way of treating a rare class. Build it with:
#   snakemake --cores 2 --config studies=fraud_queue
task: classification
data: {generator: fraud, seed: 42}
target: y
id: record_id
features: [amount, distance, merchant_type, merchant_id]
split: {column: split}

capacity: 0.1
costs: {review: 10, loss: amount, recovered: 0.8}
recall: 0.5
precision: 0.15

weighting: true
resampling: true
sweep: {rates: [0.01, 0.1]}
audit: true
models: [lightgbm, hist_gbdt, ordered_gbdt]
params:
  lightgbm: {max_leaves: 4}
  hist_gbdt: {max_leaves: 4}
  ordered_gbdt: {max_depth: 4}
