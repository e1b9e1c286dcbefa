# yaml-language-server: $schema=../../bigtally.schema.json
# Streams that earn royalties, listening time, and what each listener played last.
timezone: America/New_York
events:
  id: [session, position] # the player numbers the plays of a session
  time: started_at

metrics:
  streams: { aggregate: count, where: { played_ms: { gte: 30000 } }, by: [artist, track], windows: [day, total] }
  seconds_played: { aggregate: sum, of: played_ms, times: 0.001, decimals: 3, by: [artist], windows: [month] }
  listeners: { aggregate: distinct, of: user, by: [artist], windows: [month] }

lists:
  recently_played: { of: track, by: [user], length: 20 }
