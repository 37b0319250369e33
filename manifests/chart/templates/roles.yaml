{{- if .Values.aggregateRoles }}
{{ .Files.Get "files/roles.yaml" }}
{{- end }}
---
{{ .Files.Get "files/backup-role.yaml" }}
