# The sales study in the three rounds of the article's section 9.4: days 60-79, 80-99 and 100-119.
# The last is the test, and decides nothing. Build it with:
#   snakemake --cores 2 --config studies=sales_backtest
task: forecast
data: {generator: sales, seed: 42}
target: y
id: record_id
time: business_date
series: [sku_id, store_id]
known: [discount, promo_type]
features: []
history: {calendar: [weekday], lags: [], means: [7]}
horizon: 1
split: {column: split}

backtest: {rounds: 2, origins: 20}
models: [xgboost, lightgbm, catboost]
params:
  xgboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, max_cat_threshold: 64}
  lightgbm: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  catboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, boosting: ordered}
