# Values for the kube-state-metrics chart. They export the state of davit's resources,
# which the hook server does not keep, for the alerts of davit's chart.
rbac:
  extraRules:
    - apiGroups: [davit.dev]
      resources: ["*"]
      verbs: [list, watch]
customResourceState:
  enabled: true
  config:
    kind: CustomResourceStateMetrics
    spec:
      resources:
        - groupVersionKind: {group: davit.dev, version: v1alpha1, kind: "*"}
          metricNamePrefix: davit
          labelsFromPath:
            name: [metadata, name]
            namespace: [metadata, namespace]
          # A kind that lacks a field is no error.
          errorLogV: 10
          metrics:
            - name: resource_condition
              help: 1 if the condition is true.
              each:
                type: Gauge
                gauge:
                  path: [status, conditions]
                  valueFrom: [status]
                  labelsFromPath: {type: [type], reason: [reason]}
            - name: resource_generation
              help: The generation of the spec.
              each:
                type: Gauge
                gauge: {path: [metadata, generation]}
            - name: resource_observed_generation
              help: The generation that the status describes.
              each:
                type: Gauge
                gauge: {path: [status, observedGeneration]}
            - name: resource_created_timestamp_seconds
              help: When the resource was created.
              each:
                type: Gauge
                gauge: {path: [metadata, creationTimestamp]}
              labelsFromPath:
                schedule: [spec, schedule]
                suspend: [spec, suspend]
            - name: last_backup_timestamp_seconds
              help: When an export made its last good backup.
              each:
                type: Gauge
                gauge: {path: [status, lastBackup, time]}
