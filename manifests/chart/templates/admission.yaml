{{- range .Files.Get "files/admission.yaml" | splitList "\n---\n" }}
---
{{ include "davit.kept" (list $ .) }}
{{- end }}
