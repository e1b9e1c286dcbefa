# yaml-language-server: $schema=../../bigtally.schema.json
# An ad server's counters: delivery and spend, a daily budget, a frequency cap, an alert and a leaderboard.
events: { id: id, time: time }

metrics:
  impressions:
    aggregate: count
    where: { type: impression }
    by: [campaign, geo.country]
    windows: [minute, hour, day, total]
  clicks: { aggregate: count, where: { type: click }, by: [campaign], windows: [hour, day, total] }
  reach: { aggregate: distinct, of: user, where: { type: impression }, by: [campaign], windows: [day, total] }
  spend:
    aggregate: sum
    of: cost
    decimals: 4
    where: { type: impression }
    by: [campaign]
    windows: [hour, day, total]
    alert_at: [400] # once for each campaign and window
  render_ms: { aggregate: percentile, of: render_ms, where: { type: impression }, windows: [hour, day] }

limits:
  # Impressions spend it. The ad server asks, with a cost of 0, whether any is left.
  budget:
    max: 500
    window: day
    decimals: 4
    by: [campaign]
    charge: { of: cost, where: { type: impression } }
  # The ad server spends it, by a check before each impression.
  frequency_cap: { max: 3, window: day, by: [user, campaign], on_outage: allow }

jobs:
  top_campaigns: { leaderboard: impressions, by: [campaign], window: day, top: 10, schedule: "* * * * *" }
  daily_report: { report: [clicks, spend], window: day, schedule: "15 0 * * *" }
