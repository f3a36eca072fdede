# The sales study with wrong labels: which loss resists them, and can they be found? Build it with:
#   snakemake --cores 2 --config studies=sales_labels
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

# The sweep's first draw of shocks at this rate and size is the article's.
contamination: {rate: 0.03, size: 5, seed: 142}
sweep: true
audit: {share: 0.024}

models: [xgboost, lightgbm, catboost, gbdt, newton_gbdt, hist_gbdt, ordered_gbdt]
params:
  xgboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, max_cat_threshold: 64}
  lightgbm: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  catboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  newton_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  hist_gbdt: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  ordered_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
