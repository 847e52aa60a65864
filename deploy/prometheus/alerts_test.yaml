# promtool test rules alerts_test.yaml.
rule_files: [alerts.yaml]

tests:
  - name: a healthy controller with fresh drift is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_last_success_timestamp_seconds{cluster="prod"}', values: 0+60x100}
      - {series: 'topicsync_resources{cluster="prod", status="drifted"}', values: 2x100}
      - {series: 'topicsync_resources{cluster="prod", status="failed"}', values: 0+0x100}
      - {series: 'topicsync_resources{cluster="prod", status="blocked"}', values: 0+0x100}
      - {series: 'topicsync_unhealthy_resources{cluster="prod", state="down"}', values: 0+0x100}
      - {series: 'topicsync_unhealthy_resources{cluster="prod", state="degraded"}', values: 0+0x100}
      - {series: 'topicsync_problems{cluster="prod", severity="warning"}', values: 3x100}
      - {series: 'topicsync_oldest_drift_age_seconds{cluster="prod"}', values: 0+60x100}
      - {series: 'topicsync_config_reload_success', values: 1x100}
    promql_expr_test:
      - expr: &firing count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: []

  - name: a restart is quiet, and an outage is not
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1 0 0 1x6 0+0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="TopicsyncDown"}', value: 1}

  - name: a missing scrape job is an outage
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TopicsyncDown"}', value: 1}

  - name: one cluster stops syncing
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_last_success_timestamp_seconds{cluster="prod"}', values: 0+60x10 600x30}
      - {series: 'topicsync_last_success_timestamp_seconds{cluster="staging"}', values: 0+60x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 32m
        exp_samples:
          - {labels: '{alertname="TopicsyncNotSyncing", cluster="prod"}', value: 1}

  - name: failures and errors fire before blocked resources
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_resources{cluster="prod", status="failed"}', values: 1x70}
      - {series: 'topicsync_resources{cluster="prod", status="blocked"}', values: 1x70}
      - {series: 'topicsync_problems{cluster="prod", severity="error"}', values: 1x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="TopicsyncResourcesFailed", cluster="prod"}', value: 1}
          - {labels: '{alertname="TopicsyncProblems", cluster="prod"}', value: 1}
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="TopicsyncResourcesFailed", cluster="prod"}', value: 1}
          - {labels: '{alertname="TopicsyncProblems", cluster="prod"}', value: 1}
          - {labels: '{alertname="TopicsyncResourcesBlocked", cluster="prod"}', value: 1}

  - name: offline partitions fire soon, and under-replicated ones outlast a restart first
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_unhealthy_resources{cluster="prod", state="down"}', values: 3x9 0+0x30}
      - {series: 'topicsync_unhealthy_resources{cluster="prod", state="degraded"}', values: 7x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TopicsyncResourcesDown", cluster="prod"}', value: 1}
      - expr: *firing
        eval_time: 29m
        exp_samples: []
      - expr: *firing
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="TopicsyncResourcesDegraded", cluster="prod"}', value: 1}

  - name: drift turns a day old
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_oldest_drift_age_seconds{cluster="prod"}', values: 86100+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TopicsyncDriftUnreviewed", cluster="prod"}', value: 1}

  - name: a pause turns a day old
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_open_pause_age_seconds{cluster="prod"}', values: 86100+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TopicsyncPauseForgotten", cluster="prod"}', value: 1}

  - name: a refused reload fires until it is fixed
    interval: 1m
    input_series:
      - {series: 'up{job="topicsync"}', values: 1x100}
      - {series: 'topicsync_config_reload_success', values: 0+0x9 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TopicsyncReloadRefused"}', value: 1}
      - expr: *firing
        eval_time: 11m
        exp_samples: []
