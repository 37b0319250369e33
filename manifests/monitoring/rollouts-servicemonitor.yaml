# Scrapes the controller of every RolloutManager and ClusterRolloutManager.
# Needs the Prometheus operator. Apply it in a namespace where your Prometheus
# looks for ServiceMonitors, with the labels that it selects them by.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: davit-argo-rollouts
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/name: argo-rollouts-metrics
  endpoints:
    - port: metrics
