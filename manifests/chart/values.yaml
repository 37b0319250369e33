# davit's image, which the workers run too. What is empty comes from the chart's own release.
image:
  repository: ""
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

# For the server and for every pod that davit starts, as [{name: regcred}]. Each
# pod looks for these Secrets in its own namespace.
imagePullSecrets: []

# Replaces the registry of every default image, as mirror.example.com/path.
registryMirror: ""

# Serves the CRDs of Argo CD and Argo Rollouts in place of https://raw.githubusercontent.com,
# under the same paths. "off" turns these downloads off.
crdMirror: ""

# Replaces the default image of Argo Rollouts.
rolloutsImage: ""

# For every pod that davit starts. The cluster's own addresses are added to noProxy.
proxy:
  httpProxy: ""
  httpsProxy: ""
  noProxy: ""
  # For a proxy with a password: a Secret with the entries HTTP_PROXY and HTTPS_PROXY, in place
  # of the first two values. Each pod looks for it in its own namespace.
  secretName: ""

# Marks this cluster's buckets and keys, such as prod-eu. Give each cluster its own name.
# A cluster that is rebuilt under the same name carries on with them.
clusterName: ""

# Requests and limits for davit's Jobs, as {limits: {memory: 1Gi}}. What is not set keeps its default.
workerResources: {}

# PEM certificates of private authorities, which every pod that davit starts trusts.
caBundle: ""

# Leaves user and group ids to the platform, as OpenShift demands.
omitUserIDs: false

# Switches kinds off by their plural, as {operatorinstalls: false}. Their CRDs stay.
kinds: {}

# Labels for the CompositeControllers, for a Metacontroller with --target-label-selector.
controllerLabels: {}

# Adds davit's namespaced kinds to the roles view, edit and admin.
aggregateRoles: true

# The pods that the NetworkPolicy lets call the hooks.
metacontroller:
  namespace: metacontroller
  # A label selector; by default it fits Metacontroller's manifests and its chart.
  podSelector: {}

networkPolicy:
  enabled: true
  # Who may scrape the metrics. They share a port with the hooks.
  metricsFrom:
    - namespaceSelector:
        matchLabels:
          metrics: enabled

tls:
  # A Secret with tls.crt and tls.key for the name davit-hooks.<namespace>. It turns HTTPS on.
  secretName: ""
  # The issuer's PEM certificate; by default that Secret's ca.crt.
  caBundle: ""

token:
  # A Secret with the entry `token`, which the hooks then demand of Metacontroller.
  secretName: ""

replicas: 2
logLevel: info
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    cpu: "1"
    memory: 128Mi
# Keep it well below the memory limit: the heap overshoots it under many large requests.
goMemLimit: 80MiB

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

# These two need the Prometheus operator's CRDs.
serviceMonitor:
  # For the hook server, and for the Argo Rollouts controllers that davit runs.
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
  # How long a resource may be not Ready.
  notReadyFor: 15m
  # How old the last good backup of a scheduled export may be.
  maxBackupAgeHours: 26
