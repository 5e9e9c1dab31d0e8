# Prometheus alert rules for Holdfast. Check them with: promtool test rules alerts-test.yml
groups:
  - name: holdfast
    rules:
      - alert: HoldfastHoldLost
        expr: sum by (job, use_case, backend) (increase(holdfast_lost_total[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} lost a hold on {{ $labels.backend }}, so guarded work may have overlapped"
          action: The application's log has a line with the lock's name, its token and the cause.

      - alert: HoldfastStoreUnavailable
        expr: min by (job, instance, use_case, backend) (holdfast_available) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot lock on {{ $labels.backend }}"
          action: Run holdfast doctor from that machine.

      - alert: HoldfastAcquiresUnavailable
        expr: sum by (job, use_case, backend) (increase(holdfast_unavailable_total[2m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Acquires of {{ $labels.job }} keep ending with no answer from {{ $labels.backend }}"
          action: Run holdfast doctor, and look at the store's latency.

      - alert: HoldfastRenewalsFailing
        expr: sum by (job, instance, use_case, backend) (increase(holdfast_renewal_failures_total[5m])) > 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} fails to renew on {{ $labels.backend }}, and may lose holds"
          action: Look at the store's latency, the network, and pauses of the JVM.

      - alert: HoldfastLongHold
        expr: max by (job, instance, use_case, backend) (holdfast_oldest_hold_seconds) > 600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has held a lock for over 10 minutes"
          action: Run holdfast list to see the holder's thread. Leave out use cases with elections or long jobs.

      - alert: HoldfastSlowWaits
        expr: histogram_quantile(0.99, sum by (job, use_case, backend, le) (rate(holdfast_wait_seconds_bucket[5m]))) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Over 1% of the waits of {{ $labels.job }} take more than a second"
          action: Run holdfast list to find the contended names. Use finer names, or hold them for less time.
