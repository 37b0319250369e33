apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: davit-hooks
  namespace: davit-system
  labels:
    app.kubernetes.io/name: davit-hooks
    app.kubernetes.io/part-of: davit
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
  # No egress rule: the server calls nobody.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: metacontroller
          podSelector:
            matchExpressions:
              # Metacontroller's plain manifests use the first name, its chart the second.
              - key: app.kubernetes.io/name
                operator: In
                values: [metacontroller, metacontroller-helm]
        # To let Prometheus scrape: kubectl label namespace monitoring metrics=enabled
        - namespaceSelector:
            matchLabels:
              metrics: enabled
      ports:
        - port: http
          protocol: TCP
