rule_files:
  - alerts.yml

tests:
  - name: one lost hold fires at once, and clears
    interval: 1m
    input_series:
      - series: 'holdfast_lost_total{job="shop",instance="a",use_case="default",backend="redis",kind="exclusive"}'
        values: 0x5 1x20
    alert_rule_test:
      - {eval_time: 5m, alertname: HoldfastHoldLost, exp_alerts: []}
      - eval_time: 6m
        alertname: HoldfastHoldLost
        exp_alerts:
          - exp_labels: {severity: critical, job: shop, use_case: default, backend: redis}
            exp_annotations:
              summary: shop lost a hold on redis, so guarded work may have overlapped
              action: The application's log has a line with the lock's name, its token and the cause.
      - {eval_time: 15m, alertname: HoldfastHoldLost, exp_alerts: []}

  - name: an outage fires, and a blip does not
    interval: 1m
    input_series:
      - series: 'holdfast_available{job="shop",instance="a",use_case="default",backend="redis"}'
        values: 1 0 1 1 0 0 0 1
    alert_rule_test:
      - {eval_time: 1m, alertname: HoldfastStoreUnavailable, exp_alerts: []}
      - eval_time: 6m
        alertname: HoldfastStoreUnavailable
        exp_alerts:
          - exp_labels: {severity: critical, job: shop, instance: a, use_case: default, backend: redis}
            exp_annotations:
              summary: a cannot lock on redis
              action: Run holdfast doctor from that machine.
      - {eval_time: 7m, alertname: HoldfastStoreUnavailable, exp_alerts: []}

  - name: failures that go on fire, and one burst does not
    interval: 1m
    input_series:
      - series: 'holdfast_unavailable_total{job="shop",instance="a",use_case="default",backend="redis",kind="exclusive"}'
        values: 0 9x10 10+1x10
    alert_rule_test:
      - {eval_time: 7m, alertname: HoldfastAcquiresUnavailable, exp_alerts: []}
      - eval_time: 20m
        alertname: HoldfastAcquiresUnavailable
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, use_case: default, backend: redis}
            exp_annotations:
              summary: Acquires of shop keep ending with no answer from redis
              action: Run holdfast doctor, and look at the store's latency.

  - name: repeated failures fire, and one does not
    interval: 1m
    input_series:
      - series: 'holdfast_renewal_failures_total{job="shop",instance="a",use_case="default",backend="redis"}'
        values: 0 1x9 3+2x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HoldfastRenewalsFailing, exp_alerts: []}
      - eval_time: 15m
        alertname: HoldfastRenewalsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, instance: a, use_case: default, backend: redis}
            exp_annotations:
              summary: a fails to renew on redis, and may lose holds
              action: Look at the store's latency, the network, and pauses of the JVM.

  - name: a hold fires past ten minutes, until it is released
    interval: 1m
    input_series:
      - series: 'holdfast_oldest_hold_seconds{job="shop",instance="a",use_case="default",backend="redis"}'
        values: 0+60x12 0
    alert_rule_test:
      - {eval_time: 10m, alertname: HoldfastLongHold, exp_alerts: []}
      - eval_time: 11m
        alertname: HoldfastLongHold
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, instance: a, use_case: default, backend: redis}
            exp_annotations:
              summary: a has held a lock for over 10 minutes
              action: Run holdfast list to see the holder's thread. Leave out use cases with elections or long jobs.
      - {eval_time: 13m, alertname: HoldfastLongHold, exp_alerts: []}

  - name: slow waits fire, and quick ones do not
    interval: 1m
    input_series:
      - series: 'holdfast_wait_seconds_bucket{job="shop",instance="a",use_case="default",backend="redis",kind="exclusive",le="1.0"}'
        values: 0+100x20 2090+90x20
      - series: 'holdfast_wait_seconds_bucket{job="shop",instance="a",use_case="default",backend="redis",kind="exclusive",le="2.5"}'
        values: 0+100x41
      - series: 'holdfast_wait_seconds_bucket{job="shop",instance="a",use_case="default",backend="redis",kind="exclusive",le="+Inf"}'
        values: 0+100x41
    alert_rule_test:
      - {eval_time: 20m, alertname: HoldfastSlowWaits, exp_alerts: []}
      - eval_time: 40m
        alertname: HoldfastSlowWaits
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, use_case: default, backend: redis}
            exp_annotations:
              summary: Over 1% of the waits of shop take more than a second
              action: Run holdfast list to find the contended names. Use finer names, or hold them for less time.
