{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Values.metacontroller.namespace }}
          podSelector:
            {{- with .Values.metacontroller.podSelector }}
            {{- toYaml . | nindent 12 }}
            {{- else }}
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [metacontroller, metacontroller-helm]
            {{- end }}
        {{- with .Values.networkPolicy.metricsFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        - port: {{ include "davit.scheme" . }}
          protocol: TCP
{{- end }}
