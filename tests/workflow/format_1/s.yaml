task: classification
data: d.csv
target: outcome
id: claim
capacity: 0.1
models: [xgboost, lightgbm, catboost, sklearn_tree, hist_gbdt]
folds: 2
combine: true
refit: true
explain: false
params:
  xgboost: {n_estimators: 3, learning_rate: 0.5, max_depth: 2}
  lightgbm: {n_estimators: 3, learning_rate: 0.5, max_depth: 2}
  catboost: {n_estimators: 3, learning_rate: 0.5, max_depth: 2}
  sklearn_tree: {max_depth: 2}
  hist_gbdt: {n_estimators: 3, learning_rate: 0.5, max_depth: 2}
