# yaml-language-server: $schema=../../bigtally.schema.json
# Daily, weekly and trailing active users. Someone who comes on three days is one user in that week.
timezone: Europe/Berlin
week_starts: monday
events: { id: id, time: time }

metrics:
  active_users:
    aggregate: distinct
    of: user
    by: [platform] # a query that leaves it out merges the platforms, and still counts each user once
    windows: [day, week, month]
  sign_ups: { aggregate: count, where: { type: sign_up }, windows: [week] }

jobs:
  trailing_actives: { rollup: active_users, last: 28d, schedule: "5 * * * *" }
