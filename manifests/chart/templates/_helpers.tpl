{{/* Names do not hold the release's: the CRDs and controllers allow one davit in a cluster. */}}
{{- define "davit.metadata" -}}
name: davit-hooks
namespace: {{ .Release.Namespace | quote }}
labels:
  app.kubernetes.io/name: davit-hooks
  app.kubernetes.io/part-of: davit
{{- end }}

{{- define "davit.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end }}

{{/* The mirror applies to the chart's own image, and never to one that the user names. */}}
{{- define "davit.image" -}}
{{- $default := index .Chart.Annotations "davit.dev/image" -}}
{{- $pin := regexFind "(:[^/:@]+)?(@.+)?$" $default -}}
{{- $repository := trimSuffix $pin $default -}}
{{- with .Values.registryMirror -}}
  {{- if not (contains "/" $repository) }}{{ $repository = print "library/" $repository }}{{ end -}}
  {{- $repository = print (trimSuffix "/" .) "/" (regexReplaceAll "^([^/]*[.:][^/]*|localhost)/" $repository "") -}}
{{- end -}}
{{- with .Values.image -}}
  {{- .repository | default $repository -}}
  {{- with .tag }}:{{ . }}{{ end -}}
  {{- with .digest }}@{{ . }}{{ end -}}
  {{- if not (or .tag .digest) }}{{ $pin }}{{ end -}}
{{- end -}}
{{- end }}

{{/* Takes the root context and an object's text, and marks the object as one that no uninstall deletes. */}}
{{- define "davit.kept" -}}
{{- $keep := (index . 0).Files.Get "files/keep.yaml" | fromYaml -}}
{{- merge (index . 1 | fromYaml) (dict "metadata" (pick $keep.metadata "annotations")) | toYaml -}}
{{- end }}

{{- define "davit.kindsOff" -}}
{{- $plurals := list -}}
{{- range $path, $_ := .Files.Glob "files/controllers/*.yaml" }}{{ $plurals = append $plurals (base $path | trimSuffix ".yaml") }}{{ end -}}
{{- $plurals = without $plurals "guard" -}}
{{- $off := list -}}
{{- range $plural, $on := .Values.kinds -}}
  {{- if not (has $plural $plurals) }}{{ fail (printf "kinds.%s is unknown: the kinds are %s" $plural (join ", " $plurals)) }}{{ end -}}
  {{- if not $on }}{{ $off = append $off $plural }}{{ end -}}
{{- end -}}
{{- join "," $off -}}
{{- end }}

{{/* Without a cluster, as in `helm template`, Helm knows no custom API and lookup finds nothing. That must not fail. */}}
{{- define "davit.requireMetacontroller" -}}
{{- if not (.Capabilities.APIVersions.Has "metacontroller.k8s.io/v1alpha1") -}}
  {{- if lookup "v1" "Namespace" "" "kube-system" -}}
    {{- fail "This cluster has no Metacontroller, which davit needs: install it first, as docs/install.md describes." -}}
  {{- end -}}
{{- end -}}
{{- end }}
