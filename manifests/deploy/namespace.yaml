# The Jobs of cluster-scoped kinds live here, so `make undeploy` leaves it.
apiVersion: v1
kind: Namespace
metadata:
  name: davit-system
  labels:
    app.kubernetes.io/component: namespace
    pod-security.kubernetes.io/enforce: restricted
