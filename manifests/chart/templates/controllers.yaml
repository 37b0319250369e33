{{- if and .Values.tls.caBundle (not .Values.tls.secretName) }}
  {{- fail "tls.caBundle needs tls.secretName, the Secret with the server's certificate" }}
{{- end }}
{{- $off := include "davit.kindsOff" . | splitList "," }}
{{- $namespace := .Release.Namespace }}
{{- range $path, $_ := .Files.Glob "files/controllers/*.yaml" }}
  {{- $controller := $.Files.Get $path | fromYaml }}
  {{- $_ := merge $controller.metadata.labels $.Values.controllerLabels }}
  {{- range $hook := $controller.spec.hooks }}
    {{- $_ := set $hook.webhook.service "namespace" $namespace }}
    {{- with $.Values.tls.secretName }}
      {{- $_ := set $hook.webhook.service "protocol" "https" }}
      {{- $_ := set $hook.webhook "caBundle" (dict "secretRef" (dict "name" . "namespace" $namespace "key" "ca.crt")) }}
    {{- end }}
    {{- with $.Values.tls.caBundle }}
      {{- $_ := set $hook.webhook "caBundle" (dict "inline" .) }}
    {{- end }}
    {{- with $.Values.token.secretName }}
      {{- $_ := set $hook.webhook "authorization" (dict "type" "Bearer" "secretRef" (dict "name" . "namespace" $namespace "key" "token")) }}
    {{- end }}
  {{- end }}
  {{- if not (has (base $path | trimSuffix ".yaml") $off) }}
    {{- include "davit.requireMetacontroller" $ }}
---
{{ toYaml $controller }}
  {{- end }}
{{- end }}
