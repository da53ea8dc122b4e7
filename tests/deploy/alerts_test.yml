# For `promtool test rules`.
rule_files: [../../docker/prometheus/alerts.yml]

tests:
  - name: a healthy service, one of whose workers is idle, raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="coastlock"}', values: 1x120 }
      - { series: 'coastlock_request_seconds_bucket{route="/v1/register",le="0.1"}', values: 0+6x120 }
      - { series: 'coastlock_request_seconds_bucket{route="/v1/register",le="+Inf"}', values: 0+6x120 }
      - { series: 'coastlock_request_seconds_bucket{route="/v1/scans/{id}",le="15"}', values: 0x120 }
      - { series: 'coastlock_request_seconds_bucket{route="/v1/scans/{id}",le="+Inf"}', values: 0+6x120 }
      - { series: coastlock_cpu_fallback, values: 0x120 }
      - { series: 'coastlock_dwells_total{instance="busy"}', values: 0+6x120 }
      - { series: 'coastlock_dwells_total{instance="idle"}', values: 0x120 }
      - { series: 'coastlock_fixes_total{status="ok"}', values: 0+1x120 }
      - { series: 'coastlock_fixes_total{status="refused"}', values: 0+5x120 }
      - { series: 'coastlock_cells_total{class="sea"}', values: 0+700x120 }
      - { series: 'coastlock_cells_total{class="unknown"}', values: 0+300x120 }
      - { series: 'coastlock_sector_last_dwell_timestamp_seconds{radar="a",sector="coast"}', values: 0+60x120 }
      - { series: 'coastlock_sector_last_ok_fix_timestamp_seconds{radar="a",sector="coast"}', values: 0+60x120 }
      - { series: 'coastlock_sector_last_dwell_timestamp_seconds{radar="a",sector="sea"}', values: 0+60x120 }
      - { series: 'coastlock_sector_last_ok_fix_timestamp_seconds{radar="a",sector="sea"}', values: -1000000x120 }
      - { series: 'coastlock_sector_last_dwell_timestamp_seconds{radar="replayed",sector="coast"}', values: -1000000x120 }
      - { series: 'coastlock_boresight_error_degrees{radar="a",bound="low"}', values: -0.2x120 }
      - { series: 'coastlock_boresight_error_degrees{radar="a",bound="high"}', values: 0.6x120 }
      - { series: coastlock_fix_log_up, values: 1x120 }
      - { series: coastlock_fix_log_damage_total, values: 0x120 }
      - { series: coastlock_queue_up, values: 1x120 }
      - { series: coastlock_queue_depth, values: 2x120 }
      - { series: coastlock_queue_blocked, values: 0x120 }
      - { series: coastlock_queue_workers, values: 2x120 }
      - { series: coastlock_queue_oldest_age_seconds, values: 1x120 }
      - { series: coastlock_queue_bytes, values: 10x120 }
      - { series: coastlock_queue_limit_bytes, values: 100x120 }
    promql_expr_test:
      - { expr: "count_over_time(ALERTS[2h])", eval_time: 2h, exp_samples: [] }

  - name: a struggling service
    interval: 1m
    input_series:
      - { series: 'coastlock_request_seconds_bucket{route="/v1/register",le="2.5"}', values: 0+1x120 }
      - { series: 'coastlock_request_seconds_bucket{route="/v1/register",le="+Inf"}', values: 0+6x120 }
      - { series: coastlock_cpu_fallback, values: 1x120 }
      - { series: 'coastlock_fixes_total{status="ok"}', values: 0+1x60 60x60 }
      - { series: 'coastlock_fixes_total{status="refused"}', values: 0+5x120 }
      - { series: 'coastlock_cells_total{class="sea"}', values: 0+700x120 }
      - { series: 'coastlock_cells_total{class="unknown"}', values: 0x89 0+300x30 }
      - { series: coastlock_queue_depth, values: 0+3x120 }
      - { series: coastlock_queue_finished_total, values: 0+3x120 }
      - { series: coastlock_queue_oldest_age_seconds, values: 0+30x120 }
      - { series: coastlock_queue_bytes, values: 90x120 }
      - { series: coastlock_queue_limit_bytes, values: 100x120 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="CoastlockSlowAnswers"}', value: 1 }
          - { labels: '{alertname="CoastlockCpuFallback"}', value: 1 }
          - { labels: '{alertname="CoastlockNoRecentFix"}', value: 1 }
          - { labels: '{alertname="CoastlockUnknownShareRising"}', value: 1 }
          - { labels: '{alertname="CoastlockQueueGrowing"}', value: 1 }
          - { labels: '{alertname="CoastlockQueueNearlyFull"}', value: 1 }

  - name: a service at a standstill
    interval: 1m
    input_series:
      - { series: 'up{job="coastlock-worker"}', values: 0x30 }
      - { series: coastlock_dwells_total, values: 0+6x10 60x20 }
      - { series: coastlock_queue_up, values: 0x30 }
      - { series: coastlock_queue_depth, values: 5x30 }
      - { series: coastlock_queue_oldest_age_seconds, values: 0+60x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="CoastlockDown"}', value: 1 }
          - { labels: '{alertname="CoastlockNoDwells"}', value: 1 }
          - { labels: '{alertname="CoastlockQueueDown"}', value: 1 }
          - { labels: '{alertname="CoastlockQueueStalled"}', value: 1 }

  - name: a worker that has left the targets, and a dwell that no other can run
    interval: 1m
    input_series:
      - { series: 'up{job="coastlock-worker"}', values: 1x10 stale }
      - { series: coastlock_queue_workers, values: 2x10 1x10 }
      - { series: coastlock_queue_blocked, values: 0x10 1x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="CoastlockWorkerLost"}', value: 1 }
          - { labels: '{alertname="CoastlockDwellsBlocked"}', value: 1 }

  - name: one radar falls silent, another loses its coast, and the fix log fails
    interval: 1m
    input_series:
      - { series: 'coastlock_sector_last_dwell_timestamp_seconds{radar="a",sector="1"}', values: 0x70 }
      - { series: 'coastlock_sector_last_ok_fix_timestamp_seconds{radar="a",sector="1"}', values: 0x70 }
      - { series: 'coastlock_sector_last_dwell_timestamp_seconds{radar="b",sector="1"}', values: 0+60x70 }
      - { series: 'coastlock_sector_last_ok_fix_timestamp_seconds{radar="b",sector="1"}', values: 0x70 }
      - { series: 'coastlock_delay_error_meters{radar="b",bound="high"}', values: -9000x70 }
      - { series: coastlock_fix_log_up, values: 0x70 }
      - { series: 'coastlock_fix_log_lost_total{cause="size"}', values: 0+1x70 }
    promql_expr_test:
      - expr: count by (alertname, radar) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="CoastlockRadarSilent",radar="a"}', value: 1 }
          - { labels: '{alertname="CoastlockRadarUnlocked",radar="b"}', value: 1 }
          - { labels: '{alertname="CoastlockSectorLost",radar="b"}', value: 1 }
          - { labels: '{alertname="CoastlockRadarMiscalibrated",radar="b"}', value: 1 }
          - { labels: '{alertname="CoastlockFixLogDown"}', value: 1 }
          - { labels: '{alertname="CoastlockFixesLost"}', value: 1 }
