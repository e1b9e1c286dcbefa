# yaml-language-server: $schema=../../bigtally.schema.json
# Features for a fraud model, by card. The scorer reads them all in one POST /v1/batch, each with `last`.
events: { id: payment_id, time: time }
keep: { minute: 1d, hour: 14d, day: 90d }

metrics:
  attempts: { aggregate: count, by: [card], windows: [minute, hour] }
  declines: { aggregate: count, where: { result: { not: approved } }, by: [card], windows: [hour] }
  mean_amount: { aggregate: avg, of: amount, decimals: 2, by: [card], windows: [day] }
  max_amount: { aggregate: max, of: amount, decimals: 2, by: [card], windows: [day] }
  countries: { aggregate: distinct, of: merchant.country, by: [card], windows: [day] }

lists:
  last_merchants: { of: merchant.id, by: [card], length: 10 }
