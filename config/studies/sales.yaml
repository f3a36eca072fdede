# Case B of "From a Single Tree to a Forest": tomorrow's sales of 20 items in 2 stores.
task: forecast
data: {generator: sales, seed: 42}
target: y
id: record_id
time: business_date
series: [sku_id, store_id]
known: [discount, promo_type]
features: [] # No other column is read: the weekday and lag7 are computed, as for any study.
history: {calendar: [weekday], lags: [], means: [7]}
horizon: 1
split: {column: split}
seed: 42

contamination: {rate: 0.03, size: 5, seed: 142}

models: [xgboost, lightgbm, catboost, sklearn_tree, sklearn_forest, cart, bagging, random_forest,
         gbdt, newton_gbdt, hist_gbdt, ordered_gbdt]
params:
  # The article left max_cat_threshold at XGBoost's own default.
  xgboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, max_cat_threshold: 64}
  lightgbm: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  catboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, boosting: ordered}
  sklearn_tree: {max_depth: 6, min_samples_leaf: 1}
  sklearn_forest: {n_estimators: 100, max_depth: 10, max_features: 0.7, min_samples_leaf: 1}
  # Our learners take the settings of the libraries that they explain.
  cart: {max_depth: 6, min_samples_leaf: 1}
  bagging: {n_estimators: 100, max_depth: 10, min_samples_leaf: 1}
  random_forest: {n_estimators: 100, max_depth: 10, max_features: 0.7, min_samples_leaf: 1}
  gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  newton_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  hist_gbdt: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  ordered_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
