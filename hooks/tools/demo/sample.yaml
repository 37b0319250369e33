# What `make demo` starts with. $ENDPOINT stands for its S3 server. The demo makes the ConfigMaps with CRDs.
apiVersion: v1
kind: Namespace
metadata: {name: argocd, uid: 3d2c5f0e-7a41-4c89-9b36-5e1f0a8d7c24}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: deploy}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: backups, namespace: argocd}
# Both are the word demo.
data: {aws.access.key.id: ZGVtbw==, aws.secret.access.key: ZGVtbw==}
---
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata: {name: cluster}
spec:
  repository: {url: "https://git.example.com/cluster.git"}
  crds: [{configMapRef: {name: argocd}}]
---
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata: {name: backups, namespace: argocd}
spec:
  endpoint: $ENDPOINT
  credentials:
    secretRef: {name: backups}
    accessKeyKey: aws.access.key.id
    secretKeyKey: aws.secret.access.key
---
apiVersion: davit.dev/v1alpha1
kind: ArgoCDExport
metadata: {name: now, namespace: argocd}
spec:
  storage: {backend: s3, endpoint: $ENDPOINT, bucket: backups, secretName: backups}
---
apiVersion: davit.dev/v1alpha1
kind: ArgoCDRestore
metadata: {name: back, namespace: argocd}
spec:
  from: {exportName: now}
---
apiVersion: davit.dev/v1alpha1
kind: OperatorInstall
metadata: {name: widgets}
spec:
  namespace: widgets
  image: registry.example.com/widget-operator:v1
  crds:
    - inline: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: davit.dev/v1alpha1
kind: ClusterRolloutManager
metadata: {name: cluster}
spec:
  namespace: argo-rollouts
  crds: [{configMapRef: {name: rollouts}}]
---
apiVersion: davit.dev/v1alpha1
kind: RolloutManager
metadata: {name: rollouts, namespace: shop}
spec: {}
