# yaml-language-server: $schema=../../bigtally.schema.json
# An API's rate limit, monthly quota and usage. The gateway checks the limits, and publishes an event for each request.
events: { id: request_id, time: time }

limits:
  # A check may pass its own `max`, for a customer on a larger plan.
  requests: { max: 100, per: 1min, algorithm: sliding, by: [api_key], on_outage: allow }
  # A request's tokens are known only afterwards, so its event spends them.
  tokens: { max: 1000000, window: month, by: [api_key], charge: { of: tokens } }

metrics:
  calls: { aggregate: count, by: [api_key, route], windows: [hour, month] }
  server_errors: { aggregate: count, where: { status: { gte: 500 } }, by: [route], windows: [hour], alert_at: [100] }
  tokens_used: { aggregate: sum, of: tokens, by: [api_key], windows: [month], alert_at: [800000, 1000000] }
  latency_ms: { aggregate: percentile, of: latency_ms, by: [route], windows: [hour] }
