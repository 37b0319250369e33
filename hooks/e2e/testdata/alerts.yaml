# Unit tests of the chart's alerts, for `promtool test rules`.
rule_files: [rules.json]
evaluation_interval: 1m
tests:
  - name: not ready, also across a change of reason, and never synced
    interval: 1m
    input_series:
      - series: davit_resource_condition{customresource_kind="Bucket",namespace="a",name="failing",type="Ready",reason="Progressing"}
        values: 0x9 stale
      - series: davit_resource_condition{customresource_kind="Bucket",namespace="a",name="failing",type="Ready",reason="AccessDenied"}
        values: _x10 0x20
      - series: davit_resource_condition{customresource_kind="Bucket",namespace="a",name="fine",type="Ready",reason="Ready"}
        values: 1x30
      - series: davit_resource_condition{customresource_kind="ArgoCDExport",namespace="a",name="paused",type="Ready",reason="Suspended"}
        values: 0x30
      - {series: 'davit_resource_generation{customresource_kind="OperatorInstall",name="new"}', values: 1x30}
      - {series: 'davit_resource_observed_generation{customresource_kind="OperatorInstall",name="new"}', values: -1x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: DavitResourceNotReady, exp_alerts: []}
      - eval_time: 16m
        alertname: DavitResourceNotReady
        exp_alerts:
          - exp_labels: {severity: warning, customresource_kind: Bucket, namespace: a, name: failing}
            exp_annotations: {summary: Bucket failing is not Ready, description: "See why: davit status Bucket/failing -n a"}
          - exp_labels: {severity: warning, customresource_kind: OperatorInstall, name: new}
            exp_annotations: {summary: OperatorInstall new is not Ready, description: "See why: davit status OperatorInstall/new"}

  - name: backups that are old or were never made, unless none is due
    interval: 5m
    input_series:
      - {series: 'davit_resource_created_timestamp_seconds{customresource_kind="ArgoCDExport",namespace="a",name="never",schedule="@daily"}', values: 0x340}
      - {series: 'davit_resource_created_timestamp_seconds{customresource_kind="ArgoCDExport",namespace="a",name="fresh",schedule="@daily"}', values: 0x340}
      - {series: 'davit_last_backup_timestamp_seconds{customresource_kind="ArgoCDExport",namespace="a",name="fresh"}', values: 0+300x340}
      - {series: 'davit_resource_created_timestamp_seconds{customresource_kind="ArgoCDExport",namespace="a",name="once"}', values: 0x340}
      - {series: 'davit_resource_created_timestamp_seconds{customresource_kind="ArgoCDExport",namespace="a",name="paused",schedule="@daily",suspend="true"}', values: 0x340}
    alert_rule_test:
      - {eval_time: 25h, alertname: DavitBackupTooOld, exp_alerts: []}
      - eval_time: 27h
        alertname: DavitBackupTooOld
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, name: never}
            exp_annotations:
              summary: Export a/never has no recent good backup
              description: "See why: davit status argocdexports.davit.dev/never -n a"

  - name: a backup that is held, until it is released
    interval: 1m
    input_series:
      - series: davit_resource_condition{customresource_kind="ArgoCDExport",namespace="a",name="wiped",type="BackupHeld",reason="ApplicationsLost"}
        values: 1x5 stale
      - series: davit_resource_condition{customresource_kind="ArgoCDExport",namespace="a",name="fine",type="Ready",reason="Ready"}
        values: 1x10
    alert_rule_test:
      - eval_time: 1m
        alertname: DavitBackupHeld
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, name: wiped}
            exp_annotations:
              summary: A backup of export a/wiped has lost most Applications
              description: "The backup before it is held. See which: davit status argocdexports.davit.dev/wiped -n a"
      - {eval_time: 8m, alertname: DavitBackupHeld, exp_alerts: []}

  - name: a backup that was lost, until the user has seen it
    interval: 1m
    input_series:
      - {series: 'davit_resource_condition{customresource_kind="ArgoCDExport",namespace="a",name="cut",type="BackupLost",reason="BackupUnusable"}', values: 1x5 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: DavitBackupLost
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, name: cut}
            exp_annotations:
              summary: A backup of export a/cut is gone, damaged, or of another key
              description: "See which, and how to end this alert: davit status argocdexports.davit.dev/cut -n a"
      - {eval_time: 8m, alertname: DavitBackupLost, exp_alerts: []}

  - name: a bucket that was lost, until the user has seen it
    interval: 1m
    input_series:
      - {series: 'davit_resource_condition{customresource_kind="Bucket",namespace="a",name="lost",type="Recreated",reason="BucketRecreated"}', values: 1x5 stale}
      - {series: 'davit_resource_condition{customresource_kind="Bucket",namespace="a",name="fine",type="Ready",reason="Ready"}', values: 1x10}
    alert_rule_test:
      - eval_time: 1m
        alertname: DavitBucketRecreated
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, name: lost}
            exp_annotations:
              summary: The bucket of a/lost had vanished, and was created again, empty
              description: "See when, and how to end this alert: davit status buckets.davit.dev/lost -n a"
      - {eval_time: 7m, alertname: DavitBucketRecreated, exp_alerts: []}

  - name: hooks that keep failing, but not one failure; metrics that are missing
    interval: 1m
    input_series:
      - {series: 'davit_hook_requests_total{kind="Bucket",outcome="error"}', values: 0+1x70}
      - {series: 'davit_hook_requests_total{kind="RolloutManager",outcome="refused"}', values: 0 1x70}
      - {series: 'davit_hook_requests_total{kind="RolloutManager",outcome="ready"}', values: 1x70}
      - {series: davit_build_info, values: 1x30 stale}
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS{alertstate="firing"})
        eval_time: 28m
        exp_samples: [{labels: '{alertname="DavitHooksFailing",kind="Bucket"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="DavitHooksFailing"}', value: 1}
          - {labels: '{alertname="DavitHooksDown"}', value: 1}
          - {labels: '{alertname="DavitResourceMetricsMissing"}', value: 1}

  - name: a Metacontroller that stops calling
    interval: 1m
    input_series:
      - {series: 'davit_hook_requests_total{kind="Guard",outcome="answered"}', values: 0+1x20 20x15}
      - {series: davit_build_info, values: 1x36}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: [{labels: '{alertname="DavitMetacontrollerDown"}', value: 1}]
