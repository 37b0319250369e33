# Argo Rollouts for all namespaces. Use this or RolloutManagers, not both.
apiVersion: davit.dev/v1alpha1
kind: ClusterRolloutManager
metadata:
  name: cluster
spec:
  namespace: argo-rollouts
  version: v1.9.1
  ha:
    enabled: true
  networkPolicy:
    enabled: true
