# The sales study, with every model given the same tuning budget. Build it with:
#   snakemake --cores 2 --config studies=sales_tuned
task: forecast
data: {generator: sales, seed: 42}
target: y
id: record_id
time: business_date
series: [sku_id, store_id]
known: [discount, promo_type]
features: []
history: {pooled: true, scale: none, means: [7, 28], lags: []}
horizon: 1
split: {column: split}
seed: 42

models: [xgboost, lightgbm, hist_gbdt, ordered_gbdt]
tuning: {trials: 12}
folds: 3
combine: true
