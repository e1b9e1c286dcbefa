# yaml-language-server: $schema=../../bigtally.schema.json
# The counters under a post. A feed reads those of all its posts in one POST /v1/batch.
events: { id: id, time: time }

metrics:
  # These share `by`, so they share a row, and a post that goes viral costs one write for each batch of events.
  views: { aggregate: count, where: { type: view }, by: [post], windows: [hour, total] }
  viewers: { aggregate: distinct, of: user, where: { type: view }, by: [post] }
  likes: { aggregate: sum, of: change, where: { type: [like, unlike] }, by: [post] }
  shares: { aggregate: count, where: { type: share }, by: [post, network] }

jobs:
  trending: { leaderboard: views, window: hour, top: 20, schedule: "* * * * *" }
