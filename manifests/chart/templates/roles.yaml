{{- if .Values.aggregateRoles }}
{{ .Files.Get "files/roles.yaml" }}
{{- end }}
