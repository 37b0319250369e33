{{- if .Values.caBundle }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
data:
  ca.crt: {{ quote .Values.caBundle }}
{{- end }}
