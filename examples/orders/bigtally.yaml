# yaml-language-server: $schema=../../bigtally.schema.json
# Totals over orders as they stand now. An order can be amended, shipped or cancelled, and its events come in any order.
events: { id: event_id, time: updated_at }

views:
  open_orders:
    record: order_id # its latest event replaces the earlier ones
    deleted_when: { status: [shipped, cancelled] }
    by: [country]
    metrics:
      open_count: { aggregate: count }
      open_value: { aggregate: sum, of: amount, decimals: 2 }
      largest_open: { aggregate: max, of: amount, decimals: 2 }

metrics:
  # What only ever grows needs no view.
  shipped_value: { aggregate: sum, of: amount, decimals: 2, where: { status: shipped }, windows: [day, total] }
