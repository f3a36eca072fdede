# A shop that runs out on a fifth of days, and what it should order. Build it with:
#   snakemake --cores 2 --config studies=sales_orders
task: forecast
data: {generator: sales, seed: 42, days: 360, stockouts: 0.2}
target: y
id: record_id
time: business_date
series: [sku_id, store_id]
known: [discount, promo_type]
features: []
horizon: 7

stockouts: {column: stockout, demand: demand}
orders: {shortage: 5, overstock: 1, lead_time: 2, review: 5, pack: 6}
