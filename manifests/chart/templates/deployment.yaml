{{- $scheme := include "davit.scheme" . }}
{{- $pullSecrets := list }}
{{- range .Values.imagePullSecrets }}{{ $pullSecrets = append $pullSecrets .name }}{{ end }}
{{- /* YAML reads a bare off as false. */}}
{{- $crdMirror := ternary "off" .Values.crdMirror (kindIs "bool" .Values.crdMirror) }}
{{- if contains "@" (print .Values.proxy.httpProxy .Values.proxy.httpsProxy) }}
  {{- fail "proxy.httpProxy or proxy.httpsProxy holds credentials, which every pod would show: put the URLs into a Secret, and name it in proxy.secretName" }}
{{- end }}
{{- $settings := dict
  "ARGO_ROLLOUTS_IMAGE" .Values.rolloutsImage
  "DAVIT_CA_BUNDLE_FILE" (and .Values.caBundle "/etc/davit/ca/ca.crt")
  "DAVIT_CLUSTER_NAME" .Values.clusterName
  "DAVIT_CRD_MIRROR" $crdMirror
  "DAVIT_OMIT_USER_IDS" .Values.omitUserIDs
  "DAVIT_PROXY_SECRET" .Values.proxy.secretName
  "DAVIT_PULL_SECRETS" (join "," $pullSecrets)
  "DAVIT_REGISTRY_MIRROR" .Values.registryMirror
  "DAVIT_WORKER_RESOURCES" (and .Values.workerResources (toJson .Values.workerResources))
  "HTTP_PROXY" .Values.proxy.httpProxy
  "HTTPS_PROXY" .Values.proxy.httpsProxy
  "NO_PROXY" .Values.proxy.noProxy }}
{{- $args := list }}
{{- $volumes := list }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if ne .Values.logLevel "info" }}
  {{- $args = append $args (print "--log-level=" .Values.logLevel) }}
{{- end }}
{{- with .Values.tls.secretName }}
  {{- $args = concat $args (list "--tls-cert-file=/etc/davit/tls/tls.crt" "--tls-key-file=/etc/davit/tls/tls.key") }}
  {{- $volumes = append $volumes (dict "name" "tls" "secret" (dict "secretName" .)) }}
{{- end }}
{{- with .Values.token.secretName }}
  {{- $args = append $args "--token-file=/etc/davit/token/token" }}
  {{- $volumes = append $volumes (dict "name" "token" "secret" (dict "secretName" .)) }}
{{- end }}
{{- with .Values.caBundle }}
  {{- /* The server reads the bundle once, so a new one has to replace the pods. */}}
  {{- $_ := set $annotations "davit.dev/ca-bundle-sha256" (sha256sum .) }}
  {{- $volumes = append $volumes (dict "name" "ca" "configMap" (dict "name" "davit-hooks")) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
  {{- with include "davit.kindsOff" . }}
  annotations:
    davit.dev/kinds-off: {{ quote . }}
  {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
  template:
    metadata:
      labels:
        {{- merge (include "davit.metadata" . | fromYaml).labels .Values.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: davit-hooks
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $field, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: davit-hooks
      containers:
        - name: davit-hooks
          image: {{ include "davit.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/davit-hooks]
          {{- with $args }}
          args: {{- toYaml . | nindent 12 }}
          {{- end }}
          env:
            - name: DAVIT_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: DAVIT_IMAGE
              value: {{ include "davit.image" . | quote }}
            - name: DAVIT_IMAGE_PULL_POLICY
              value: {{ .Values.image.pullPolicy }}
            - name: GOMEMLIMIT
              value: {{ .Values.goMemLimit }}
            {{- /* The heap is so small that Go's default would collect it every few requests. */}}
            - name: GOGC
              value: "200"
            {{- range $name, $value := $settings }}
            {{- with $value }}
            - name: {{ $name }}
              {{- /* The kubelet would expand $(…), and halve $$. */}}
              value: {{ toString . | replace "$" "$$" | quote }}
            {{- end }}
            {{- end }}
          ports:
            - name: {{ $scheme }}
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: {{ $scheme }}
              {{- if .Values.tls.secretName }}
              scheme: HTTPS
              {{- end }}
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: {{ $scheme }}
              {{- if .Values.tls.secretName }}
              scheme: HTTPS
              {{- end }}
            periodSeconds: 2
            timeoutSeconds: 2
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- with $volumes }}
          volumeMounts:
            {{- range . }}
            - name: {{ .name }}
              mountPath: /etc/davit/{{ .name }}
              readOnly: true
            {{- end }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
