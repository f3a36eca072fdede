# Case A of "From a Single Tree to a Forest": 6,000 transactions, 2.8% of them fraud.
task: classification
data: {generator: fraud, seed: 42}
target: y
id: record_id
features: [amount, distance, merchant_type, merchant_id]
split: {column: split}
seed: 42

weighting: true
capacity: 0.1

models: [xgboost, lightgbm, catboost, id3, c45, cart, bagging, random_forest, adaboost, gbdt,
         newton_gbdt, hist_gbdt, ordered_gbdt]
params:
  # The article left max_cat_threshold at XGBoost's own default.
  xgboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, max_cat_threshold: 64}
  lightgbm: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  catboost: {n_estimators: 100, learning_rate: 0.06, max_depth: 4, boosting: ordered}
  # Our boosters take the settings of the libraries that they explain.
  gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  newton_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
  hist_gbdt: {n_estimators: 100, learning_rate: 0.06, max_leaves: 15, min_samples_leaf: 20}
  ordered_gbdt: {n_estimators: 100, learning_rate: 0.06, max_depth: 4}
