# Counters are summed over the service and its workers. Every process reports the same queue, so
# its gauges are not.
groups:
  - name: coastlock-service
    rules:
      - alert: CoastlockDown
        expr: up{job=~"coastlock.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: CoastlockSlowAnswers
        expr: |
          histogram_quantile(0.95, sum by (le, route) (
            rate(coastlock_request_seconds_bucket{route=~"/v1/classify|/v1/register|/v2/.*/infer"}[5m])
          )) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One answer in twenty on {{ $labels.route }} takes over a second."

      - alert: CoastlockCpuFallback
        expr: coastlock_cpu_fallback == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has a GPU but serves on the CPU."

  - name: coastlock-radar
    rules:
      - alert: CoastlockNoDwells
        expr: sum(increase(coastlock_dwells_total[10m])) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No dwell has been classified for 15 minutes.

      - alert: CoastlockNoRecentFix
        expr: |
          sum(increase(coastlock_fixes_total{status="ok"}[25m])) == 0
          and sum(increase(coastlock_fixes_total[25m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Dwells are being registered, but none has had an ok fix for 30 minutes.

      # Services that share a Redis report the same radars. A radar or sector is forgotten after a
      # day, so that a replayed recording raises nothing.
      - record: coastlock:sector_silence:seconds
        expr: time() - max by (radar, sector) (coastlock_sector_last_dwell_timestamp_seconds)

      - record: coastlock:sector_fix_age:seconds
        expr: time() - max by (radar, sector) (coastlock_sector_last_ok_fix_timestamp_seconds)

      - alert: CoastlockRadarSilent
        expr: min by (radar) (coastlock:sector_silence:seconds) > 900 < 86400
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.radar }} has sent no dwell to register for 15 minutes."

      - alert: CoastlockRadarUnlocked
        expr: |
          min by (radar) (coastlock:sector_fix_age:seconds) > 900
          and min by (radar) (coastlock:sector_silence:seconds) < 900
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "No sector of {{ $labels.radar }} has had an ok fix for 30 minutes."

      # A sector of open sea never has a fix, and so never loses one.
      - alert: CoastlockSectorLost
        expr: |
          coastlock:sector_fix_age:seconds > 1800 < 86400
          and coastlock:sector_silence:seconds < 900
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.radar }} has had no ok fix in {{ $labels.sector }} for 30 minutes."

      - alert: CoastlockRadarMiscalibrated
        expr: |
          max by (radar) (
            coastlock_boresight_error_degrees{bound="low"} > 0.1
            or coastlock_boresight_error_degrees{bound="high"} < -0.1
            or coastlock_delay_error_meters{bound="low"} > 3000
            or coastlock_delay_error_meters{bound="high"} < -3000
          )
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.radar }} has a steady error of boresight or delay."

      - alert: CoastlockFixLogDown
        expr: coastlock_fix_log_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write or read its fix log."

      - alert: CoastlockFixesLost
        expr: |
          increase(coastlock_fix_log_lost_total[1h]) > 0
          or coastlock_fix_log_damage_total > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has lost fixes before their time, or found its log damaged."

      - record: coastlock:unknown_share:15m
        expr: |
          sum(rate(coastlock_cells_total{class="unknown"}[15m]))
          / (sum(rate(coastlock_cells_total[15m])) > 0)

      - alert: CoastlockUnknownShareRising
        expr: |
          coastlock:unknown_share:15m > 0.5
          or coastlock:unknown_share:15m > avg_over_time(coastlock:unknown_share:15m[1d] offset 30m) + 0.15
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of cells hold no usable clutter."

  - name: coastlock-queue
    rules:
      - alert: CoastlockQueueDown
        expr: coastlock_queue_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis."

      - alert: CoastlockQueueGrowing
        expr: |
          max(deriv(coastlock_queue_depth[10m])) > 0
          and max(coastlock_queue_oldest_age_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Scans arrive faster than the workers finish them.

      - alert: CoastlockQueueStalled
        expr: |
          max(min_over_time(coastlock_queue_depth[5m])) > 0
          and max(coastlock_queue_oldest_age_seconds) > 300
          unless sum(increase(coastlock_queue_finished_total[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: Scans are waiting, and no worker has finished one for 5 minutes.

      - alert: CoastlockDwellsBlocked
        expr: max(coastlock_queue_blocked) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} queued dwells cannot run; their scans' `waiting` says why."

      # A dead container leaves DNS, and so Prometheus's targets, before it can be seen as down.
      - alert: CoastlockWorkerLost
        expr: max(coastlock_queue_workers) < max(max_over_time(coastlock_queue_workers[1h]))
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Only {{ $value }} of the last hour's workers still run."

      - alert: CoastlockQueueNearlyFull
        expr: max(coastlock_queue_bytes / coastlock_queue_limit_bytes) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Scans and results take {{ $value | humanizePercentage }} of the queue's room."
