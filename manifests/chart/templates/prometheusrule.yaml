{{- if .Values.alerts.enabled }}
{{- $resource := "customresource_kind, namespace, name" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "davit.metadata" . | fromYaml) (pick .Values.alerts "labels") | toYaml | nindent 2 }}
spec:
  groups:
    - name: davit
      rules:
        - alert: DavitResourceNotReady
          # Without the reason, whose changes would start the wait again.
          expr: |-
            max by ({{ $resource }}) (
              davit_resource_condition{type="Ready", reason!="Suspended"} == 0
              or davit_resource_generation > on ({{ $resource }}) group_left ()
                max by ({{ $resource }}) (davit_resource_observed_generation)
            )
          for: {{ .Values.alerts.notReadyFor }}
          labels:
            severity: warning
          annotations:
            summary: {{ `"{{ $labels.customresource_kind }} {{ $labels.name }} is not Ready"` }}
            description: {{ `"See why: davit status {{ $labels.customresource_kind }}/{{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}"` }}
        - alert: DavitBackupTooOld
          # An export that has never made a backup counts from its creation.
          expr: |-
            time() - max by (namespace, name) (
              {__name__=~"davit_last_backup_timestamp_seconds|davit_resource_created_timestamp_seconds", customresource_kind="ArgoCDExport"}
            ) > {{ .Values.alerts.maxBackupAgeHours | int }} * 3600
            and on (namespace, name)
            davit_resource_created_timestamp_seconds{customresource_kind="ArgoCDExport", schedule!="", suspend!="true"}
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: {{ `"Export {{ $labels.namespace }}/{{ $labels.name }} has no recent good backup"` }}
            description: {{ `"See why: davit status argocdexports.davit.dev/{{ $labels.name }} -n {{ $labels.namespace }}"` }}
        - alert: DavitBackupHeld
          expr: |-
            max by (namespace, name) (davit_resource_condition{customresource_kind="ArgoCDExport", type="BackupHeld"}) == 1
          labels:
            severity: critical
          annotations:
            summary: {{ `"A backup of export {{ $labels.namespace }}/{{ $labels.name }} has lost most Applications"` }}
            description: {{ `"The backup before it is held. See which: davit status argocdexports.davit.dev/{{ $labels.name }} -n {{ $labels.namespace }}"` }}
        - alert: DavitBackupLost
          expr: |-
            max by (namespace, name) (davit_resource_condition{customresource_kind="ArgoCDExport", type="BackupLost"}) == 1
          labels:
            severity: critical
          annotations:
            summary: {{ `"A backup of export {{ $labels.namespace }}/{{ $labels.name }} is gone, damaged, or of another key"` }}
            description: {{ `"See which, and how to end this alert: davit status argocdexports.davit.dev/{{ $labels.name }} -n {{ $labels.namespace }}"` }}
        - alert: DavitBucketRecreated
          expr: |-
            max by (namespace, name) (davit_resource_condition{customresource_kind="Bucket", type="Recreated"}) == 1
          labels:
            severity: critical
          annotations:
            summary: {{ `"The bucket of {{ $labels.namespace }}/{{ $labels.name }} had vanished, and was created again, empty"` }}
            description: {{ `"See when, and how to end this alert: davit status buckets.davit.dev/{{ $labels.name }} -n {{ $labels.namespace }}"` }}
        - alert: DavitResourceMetricsMissing
          # The alerts above are silent without them. A sync shows that there are resources.
          expr: |-
            sum(davit_hook_requests_total{outcome="ready"}) > 0 and on () absent(davit_resource_generation)
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: Nothing exports the state of davit's resources
            description: Give kube-state-metrics the values in manifests/monitoring/kube-state-metrics.values.yaml.
        - alert: DavitHooksFailing
          # Metacontroller backs off to about 17 minutes between tries.
          expr: |-
            sum by (kind) (increase(davit_hook_requests_total{outcome=~"refused|error"}[20m])) > 0
          for: 25m
          labels:
            severity: warning
          annotations:
            summary: {{ `"The hooks of {{ $labels.kind }} keep failing"` }}
            description: Run davit doctor.
        - alert: DavitMetacontrollerDown
          # Metacontroller calls the hook of the guard every minute, also when there are no resources.
          expr: |-
            sum(increase(davit_hook_requests_total[5m])) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: Metacontroller has stopped calling davit, so no resource is kept up to date
            description: Every status stays as it was, and may be wrong. Run davit doctor.
        - alert: DavitHooksDown
          expr: |-
            absent(davit_build_info)
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: No hook server of davit's answers Prometheus
            description: Run davit doctor. If it finds nothing, check networkPolicy.metricsFrom.
{{- end }}
