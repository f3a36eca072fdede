task: forecast
data: d.csv
target: sold
time: at
timezone: Europe/Berlin
period: day
series: item
known: [promo, price]
stockouts: out
horizon: 6
orders: {service: 0.9, review: 3, on_hand: stock}
models: [hist_gbdt]
params: {hist_gbdt: {n_estimators: 10, learning_rate: 0.3, min_samples_leaf: 3, max_leaves: 8}}
explain: false
