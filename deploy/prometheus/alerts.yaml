# Prometheus rules. They expect the scrape job to be named topicsync.
groups:
  - name: topicsync
    rules:
      - alert: TopicsyncDown
        expr: up{job="topicsync"} == 0 or absent(up{job="topicsync"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape topicsync.
          description: See systemctl status topicsync, and check the listen address and token.

      # Raise the limit if the schedule is slower than a pass every five minutes.
      - alert: TopicsyncNotSyncing
        expr: time() - topicsync_last_success_timestamp_seconds > 15 * 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No pass has succeeded on {{ $labels.cluster }} for 15 minutes.
          description: Run topicsync doctor.

      - alert: TopicsyncResourcesFailed
        expr: topicsync_resources{status="failed"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Resources are failing on {{ $labels.cluster }}.
          description: topicsync status gives the reason for each.

      - alert: TopicsyncResourcesBlocked
        expr: topicsync_resources{status="blocked"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Resources on {{ $labels.cluster }} wait for a decision.
          description: topicsync status says what each needs.

      - alert: TopicsyncPauseForgotten
        expr: topicsync_open_pause_age_seconds > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: A pause on {{ $labels.cluster }} has lasted a day, and has no end.
          description: topicsync status says who paused it and why. Lift it with topicsync resume, or give it an end with topicsync pause --for.

      - alert: TopicsyncResourcesDown
        expr: topicsync_unhealthy_resources{state="down"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Topics on {{ $labels.cluster }} have partitions that are offline, or below their minimum of in-sync replicas.
          description: topicsync status names them. Look for a stopped broker.

      # Long enough for a broker to restart and catch up.
      - alert: TopicsyncResourcesDegraded
        expr: topicsync_unhealthy_resources{state="degraded"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Topics on {{ $labels.cluster }} are under-replicated.
          description: topicsync status names them. Look for a stopped or slow broker.

      - alert: TopicsyncProblems
        expr: topicsync_problems{severity="error"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Passes on {{ $labels.cluster }} report errors, such as an invalid file.
          description: topicsync status lists them.

      - alert: TopicsyncDriftUnreviewed
        expr: topicsync_oldest_drift_age_seconds > 24 * 60 * 60
        labels: {severity: warning}
        annotations:
          summary: Drift on {{ $labels.cluster }} is over a day old.
          description: Merge or close its pull request.

      - alert: TopicsyncReloadRefused
        expr: topicsync_config_reload_success == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: topicsync refused its new configuration, and would not start with it.
          description: The log names the line to fix.
