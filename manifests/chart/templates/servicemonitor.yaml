{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "davit.metadata" . | fromYaml) (pick .Values.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
  endpoints:
    - port: {{ include "davit.scheme" . }}
      scheme: {{ include "davit.scheme" . }}
      {{- with .Values.tls.secretName }}
      tlsConfig:
        serverName: davit-hooks.{{ $.Release.Namespace }}
        ca:
          {{- if $.Values.tls.caBundle }}
          configMap:
            name: davit-hooks-issuer
          {{- else }}
          secret:
            name: {{ quote . }}
          {{- end }}
            key: ca.crt
      {{- end }}
---
{{- $rollouts := .Files.Get "files/rollouts-servicemonitor.yaml" | fromYaml }}
{{- $_ := merge $rollouts.metadata (dict "namespace" .Release.Namespace) (pick .Values.serviceMonitor "labels") }}
{{ toYaml $rollouts }}
{{- with .Values.tls.caBundle }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- set (include "davit.metadata" $ | fromYaml) "name" "davit-hooks-issuer" | toYaml | nindent 2 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
{{- end }}
