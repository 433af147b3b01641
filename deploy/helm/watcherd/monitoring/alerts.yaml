# Alerts on watcherd itself. The chart puts this release's label matchers in place of SELECTOR.
# Only the leader reads and delivers, so each rule takes the best or the worst of the replicas.
rules:
  - alert: WatcherdDown
    expr: absent(up{SELECTOR} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of watcherd can be scraped, so faults may go unreported.
  - alert: WatcherdNoLeader
    expr: max(watcherd_leader{SELECTOR}) == 0 and max(watcherd_store_up{SELECTOR}) == 1
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: No replica of watcherd leads, so nothing is watched.
  - alert: WatcherdStoreDown
    expr: max(watcherd_store_up{SELECTOR}) == 0
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: watcherd's store is full, locked, damaged or gone, so findings may wait or be lost. Its log says which.
  - alert: WatcherdEngineStopped
    expr: min(watcherd_engine_up{SELECTOR}) == 0 and max(watcherd_store_up{SELECTOR}) == 1
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: watcherd's engine has stopped, so nothing is judged.
  - alert: WatcherdSourceDown
    expr: max by (scope) (watcherd_source_up{SELECTOR}) == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: watcherd cannot read {{ $labels.scope }}. Its blind-spot finding has the error.
  - alert: WatcherdDeliveriesStuck
    expr: max by (destination) (watcherd_outbox_age_seconds{SELECTOR}) > 600
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: A message for {{ $labels.destination }} has waited {{ $value | humanizeDuration }}.
  - alert: WatcherdDeliveriesDropped
    # A counter's first value is no increase, so a series that has just appeared counts too.
    expr: >-
      sum by (destination, reason) (
      (watcherd_deliveries_set_aside_total{SELECTOR}
      unless watcherd_deliveries_set_aside_total{SELECTOR} offset 30m)
      or increase(watcherd_deliveries_set_aside_total{SELECTOR}[30m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Messages for {{ $labels.destination }} were set aside ({{ $labels.reason }}), and will never be sent. /api/v1/rejects lists them.
  - alert: WatcherdOutputSkipped
    expr: sum by (output) (increase(watcherd_output_skipped_total{SELECTOR}[30m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Nothing reads watcherd's {{ $labels.output }}, so lines are skipped. Alerts are still sent.
  - alert: WatcherdEventHubBehind
    expr: max by (partition) (watcherd_event_hub_lag{SELECTOR}) > 1000
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: watcherd is {{ $value }} events behind on partition {{ $labels.partition }}, so changes are attributed late.
  - alert: WatcherdRejectsInput
    expr: sum(increase(watcherd_rejects_total{SELECTOR}[15m])) > 0
    for: 1h
    labels: {severity: info}
    annotations:
      summary: watcherd keeps setting aside malformed input. Its log says from where.
