# Values for Metacontroller's own chart. statefulset.yaml is generated from them.
commandArgs:
  # Each sync costs a request, and each child another. The defaults are 5, 10 and 5.
  - --client-go-qps=1000
  - --client-go-burst=2000
  - --workers=16
  # A controller cannot start until Metacontroller has discovered its CRD.
  - --discovery-interval=10s
  - --health-probe-bind-address=:8081
resources:
  # No memory limit: it caches every object of each child kind, so its size is your cluster's.
  requests:
    cpu: 50m
    memory: 320Mi
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  readOnlyRootFilesystem: true
  runAsNonRoot: true
  # The image names its user, and the kubelet can check only a number. ../openshift leaves this out.
  runAsUser: 65532
  seccompProfile:
    type: RuntimeDefault
