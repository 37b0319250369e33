---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  labels:
    app.kubernetes.io/part-of: davit
  name: operatorinstalls.davit.dev
spec:
  group: davit.dev
  names:
    categories:
    - davit
    kind: OperatorInstall
    listKind: OperatorInstallList
    plural: operatorinstalls
    shortNames:
    - doi
    singular: operatorinstall
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.stage
      name: Stage
      type: string
    - jsonPath: .status.image
      name: Image
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OperatorInstall installs, upgrades and removes an operator, each in the right
          order. Whoever can write one can become cluster-admin.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The operator, and what it needs.
            properties:
              adopt:
                description: Takes over the objects, the CRDs and the Helm release
                  that another tool has installed.
                type: boolean
              args:
                description: Arguments for the operator.
                items:
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              chart:
                description: The operator's Helm chart. Set one of chart, manifests
                  and image.
                properties:
                  digest:
                    description: 'Pins the chart''s content: the SHA-256 of its archive,
                      or the digest that helm push prints.'
                    pattern: ^sha256:[a-f0-9]{64}$
                    type: string
                  hookTimeoutSeconds:
                    description: How long each of the chart's hooks may take. By default
                      300.
                    format: int32
                    maximum: 86400
                    minimum: 1
                    type: integer
                  name:
                    description: The chart's name in the repository.
                    maxLength: 253
                    pattern: ^[a-zA-Z0-9][-a-zA-Z0-9._]*$
                    type: string
                  plainHTTP:
                    description: Reaches an OCI registry without TLS.
                    type: boolean
                  releaseName:
                    description: The name of the Helm release. By default the name
                      of this resource.
                    maxLength: 53
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  repository:
                    description: |-
                      A chart repository, as in https://charts.example.com. Or a path in an OCI registry
                      without the chart's name, as in oci://registry.example.com/charts.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an oci://, https:// or http:// URL, with no
                        user name, password or query
                      rule: self.matches('^(https?|oci)://[^/@?#[:space:]]+(/[^@?#[:space:]]*)?$')
                  secretRef:
                    description: A Secret in davit's namespace for a private repository.
                      It has the entries username and password, or .dockerconfigjson.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  values:
                    description: The chart's values. They win over those of valuesFrom.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  valuesFrom:
                    description: Files of values, in ConfigMaps and Secrets. A later
                      one wins over an earlier one.
                    items:
                      description: ValuesSource is a file of a chart's values.
                      properties:
                        configMapRef:
                          description: A ConfigMap in davit's namespace. Editing it
                            upgrades the release.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - name
                          type: object
                        key:
                          description: The entry that holds the file. By default values.yaml.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        secretRef:
                          description: A Secret in davit's namespace. An edit takes
                            effect at the next run.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of configMapRef and secretRef
                        rule: has(self.configMapRef) != has(self.secretRef)
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  version:
                    description: The chart's version. Changing it upgrades the release.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - message: must be one version, such as 1.2.3, and not a range
                      rule: self.matches('^v?[0-9]+([.][0-9]+){0,2}([-+][-+.a-zA-Z0-9]+)?$')
                required:
                - name
                - repository
                - version
                type: object
                x-kubernetes-validations:
                - fieldPath: .releaseName
                  message: 'releaseName is immutable: create another OperatorInstall'
                  rule: has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName)
                    || self.releaseName == oldSelf.releaseName)
                - fieldPath: .plainHTTP
                  message: plainHTTP is for an oci:// repository; write any other
                    with http://
                  rule: '!has(self.plainHTTP) || !self.plainHTTP || self.repository.startsWith(''oci://'')'
              clusterMode:
                description: Gives the operator no Role in its namespace, only clusterRole
                  and clusterRules.
                type: boolean
              clusterRole:
                description: An existing ClusterRole to bind in the whole cluster.
                maxLength: 253
                pattern: ^[^/%.\s][^/%]*$
                type: string
              clusterRules:
                description: The operator's rights in the whole cluster.
                items:
                  description: OperatorRule is a rule of a Role or a ClusterRole.
                  properties:
                    apiGroups:
                      description: The API groups; "" is the core group.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    nonResourceURLs:
                      description: Paths of the API server, such as /metrics.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    resourceNames:
                      description: Limits the rule to the objects of these names.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: The resources, by their plurals.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    verbs:
                      description: What may be done; * is everything.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - verbs
                  type: object
                  x-kubernetes-validations:
                  - message: a rule needs apiGroups and resources, or else only nonResourceURLs
                    rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources)
                      && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              command:
                description: Replaces the image's entry point.
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              crds:
                description: The operator's CRDs. They are written before the operator
                  is started or upgraded.
                items:
                  description: |-
                    CRDSource says where manifests come from. Its content is YAML or JSON with any
                    number of objects. Under crds, all of them must be CRDs.
                  properties:
                    configMapRef:
                      description: A ConfigMap in davit's namespace. Every entry is
                        read, and may be gzipped.
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    inline:
                      description: The objects themselves, as text.
                      maxLength: 1048576
                      minLength: 1
                      type: string
                    sha256:
                      description: The SHA-256 of the download, in hexadecimal.
                      maxLength: 64
                      pattern: ^[a-fA-F0-9]{64}$
                      type: string
                    url:
                      description: A file to download, which may be gzipped.
                      maxLength: 2048
                      type: string
                      x-kubernetes-validations:
                      - message: must be an https:// or http:// URL, with no user
                          name or password
                        rule: self.matches('^https?://[^/@?#[:space:]]+([/?][^[:space:]]*)?$')
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of inline, configMapRef and url
                    rule: '[has(self.inline), has(self.configMapRef), has(self.url)].filter(set,
                      set).size() == 1'
                  - message: 'url and sha256 go together: sha256 is what sha256sum
                      prints for the download'
                    rule: has(self.url) == has(self.sha256)
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              dependsOn:
                description: |-
                  Other OperatorInstalls that must be Ready before this one is installed or
                  upgraded. Their deletion waits until this one is gone.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              env:
                description: Environment variables for the operator. They can refer
                  to $(KUBERNETES_NAMESPACE).
                items:
                  description: EnvVar represents an environment variable present in
                    a Container.
                  properties:
                    name:
                      description: |-
                        Name of the environment variable.
                        May consist of any printable ASCII characters except '='.
                      type: string
                    value:
                      description: |-
                        Variable references $(VAR_NAME) are expanded
                        using the previously defined environment variables in the container and
                        any service environment variables. If a variable cannot be resolved,
                        the reference in the input string will be unchanged. Double $$ are reduced
                        to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                        "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                        Escaped references will never be expanded, regardless of whether the variable
                        exists or not.
                        Defaults to "".
                      type: string
                    valueFrom:
                      description: Source for the environment variable's value. Cannot
                        be used if value is not empty.
                      properties:
                        configMapKeyRef:
                          description: Selects a key of a ConfigMap.
                          properties:
                            key:
                              description: |-
                                The key to select from the ConfigMap's Data field.
                                Keys in the BinaryData field are not currently propagated to container env vars.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          description: |-
                            Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                            spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                          properties:
                            apiVersion:
                              description: Version of the schema the FieldPath is
                                written in terms of, defaults to "v1".
                              type: string
                            fieldPath:
                              description: Path of the field to select in the specified
                                API version.
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          description: |-
                            FileKeyRef selects a key of the env file.
                            Requires the EnvFiles feature gate to be enabled.
                          properties:
                            key:
                              description: |-
                                The key within the env file. An invalid key will prevent the pod from starting.
                                The keys defined within a source may consist of any printable ASCII characters except '='.
                                During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                              type: string
                            optional:
                              default: false
                              description: |-
                                Specify whether the file or its key must be defined. If the file or key
                                does not exist, then the env var is not published.
                                If optional is set to true and the specified key does not exist,
                                the environment variable will not be set in the Pod's containers.

                                If optional is set to false and the specified key does not exist,
                                an error will be returned during Pod creation.
                              type: boolean
                            path:
                              description: |-
                                The path within the volume from which to select the file.
                                Must be relative and may not contain the '..' path or start with '..'.
                              type: string
                            volumeName:
                              description: The name of the volume mount containing
                                the env file.
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          description: |-
                            Selects a resource of the container: only resources limits and requests
                            (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                          properties:
                            containerName:
                              description: 'Container name: required for volumes,
                                optional for env vars'
                              type: string
                            divisor:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Specifies the output format of the exposed
                                resources, defaults to "1"
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              description: 'Required: resource to select'
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          description: Selects a key of a secret in the pod's namespace
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              image:
                description: The operator's image, for which davit makes a Deployment
                  and rights. Set one of chart, manifests and image.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: must be an image such as registry.example.com/team/name:v1,
                    with no scheme and no spaces
                  rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$')
                    && !self.contains('://')
              imagePullPolicy:
                default: Always
                description: When to pull the image.
                enum:
                - Always
                - IfNotPresent
                - Never
                type: string
              images:
                description: Other names, tags or digests for the release's images,
                  as in a kustomization.
                items:
                  description: ReleaseImage replaces parts of an image in a release.
                  properties:
                    digest:
                      description: Pins the image to a digest, such as sha256:0123….
                      maxLength: 256
                      pattern: ^sha(256|512):[a-f0-9]+$
                      type: string
                    name:
                      description: The image as the manifests name it, without its
                        tag.
                      maxLength: 512
                      minLength: 1
                      type: string
                    newName:
                      description: Replaces the registry and the name.
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: must be an image such as registry.example.com/team/name:v1,
                          with no scheme and no spaces
                        rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$')
                          && !self.contains('://')
                    newTag:
                      description: Replaces the tag.
                      pattern: ^[a-zA-Z0-9_][-a-zA-Z0-9._]{0,127}$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set at least one of newName, newTag and digest
                    rule: has(self.newName) || has(self.newTag) || has(self.digest)
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              manifests:
                description: |-
                  The operator's manifests, as its vendor publishes them or as kustomize build
                  prints them. Set one of chart, manifests and image.
                items:
                  description: |-
                    CRDSource says where manifests come from. Its content is YAML or JSON with any
                    number of objects. Under crds, all of them must be CRDs.
                  properties:
                    configMapRef:
                      description: A ConfigMap in davit's namespace. Every entry is
                        read, and may be gzipped.
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    inline:
                      description: The objects themselves, as text.
                      maxLength: 1048576
                      minLength: 1
                      type: string
                    sha256:
                      description: The SHA-256 of the download, in hexadecimal.
                      maxLength: 64
                      pattern: ^[a-fA-F0-9]{64}$
                      type: string
                    url:
                      description: A file to download, which may be gzipped.
                      maxLength: 2048
                      type: string
                      x-kubernetes-validations:
                      - message: must be an https:// or http:// URL, with no user
                          name or password
                        rule: self.matches('^https?://[^/@?#[:space:]]+([/?][^[:space:]]*)?$')
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of inline, configMapRef and url
                    rule: '[has(self.inline), has(self.configMapRef), has(self.url)].filter(set,
                      set).size() == 1'
                  - message: 'url and sha256 go together: sha256 is what sha256sum
                      prints for the download'
                    rule: has(self.url) == has(self.sha256)
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              migrateStoredVersions:
                description: Lets an upgrade drop a version of a CRD in which objects
                  are stored. davit first writes them again in the new version.
                type: boolean
              namePrefix:
                description: |-
                  The name of the account, the Role and its binding; the Deployment is
                  <namePrefix>-operator. By default the name of this resource.
                maxLength: 54
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              namespace:
                description: Where the operator runs. It is created if it is missing,
                  and never deleted.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'namespace is immutable: create another OperatorInstall'
                  rule: self == oldSelf
              patches:
                description: Changes to the objects of the chart or the manifests,
                  as in a kustomization.
                items:
                  description: ReleasePatch changes some objects of a release.
                  properties:
                    options:
                      description: What the patch may change beyond the usual.
                      properties:
                        allowKindChange:
                          description: Lets the patch change the object's kind.
                          type: boolean
                        allowNameChange:
                          description: Lets the patch rename the object.
                          type: boolean
                      type: object
                    patch:
                      description: A strategic merge patch or a JSON patch, as YAML
                        or JSON.
                      maxLength: 65536
                      minLength: 1
                      type: string
                    target:
                      description: The objects to patch. A strategic merge patch that
                        names its object needs none.
                      properties:
                        annotationSelector:
                          description: A selector of annotations, in the same form.
                          type: string
                        group:
                          description: The API group, as a regular expression.
                          type: string
                        kind:
                          description: The kind, as a regular expression.
                          type: string
                        labelSelector:
                          description: A selector of labels, such as app=shop.
                          type: string
                        name:
                          description: The name, as a regular expression.
                          type: string
                        namespace:
                          description: The namespace that the manifests give, as a
                            regular expression.
                          type: string
                        version:
                          description: The API version, as a regular expression.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              pod:
                description: Adjusts the operator's pods. davit's own Jobs use only
                  its tolerations. With a chart or manifests, only tolerations may
                  be set.
                properties:
                  affinity:
                    description: The pods' affinity.
                    properties:
                      nodeAffinity:
                        description: Describes node affinity scheduling rules for
                          the pod.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node matches the corresponding matchExpressions; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: |-
                                An empty preferred scheduling term matches all objects with implicit weight 0
                                (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                              properties:
                                preference:
                                  description: A node selector term, associated with
                                    the corresponding weight.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  description: Weight associated with matching the
                                    corresponding nodeSelectorTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to an update), the system
                              may or may not try to eventually evict the pod from its node.
                            properties:
                              nodeSelectorTerms:
                                description: Required. A list of node selector terms.
                                  The terms are ORed.
                                items:
                                  description: |-
                                    A null or empty node selector term matches no objects. The requirements of
                                    them are ANDed.
                                    The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        description: Describes pod affinity scheduling rules (e.g.
                          co-locate this pod in the same node, zone, etc. as some
                          other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        description: Describes pod anti-affinity scheduling rules
                          (e.g. avoid putting this pod in the same node, zone, etc.
                          as some other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the anti-affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling anti-affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and subtracting
                              "weight" from the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the anti-affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the anti-affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the pods.
                    maxProperties: 64
                    type: object
                  env:
                    description: Environment variables for every container.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          description: |-
                            Name of the environment variable.
                            May consist of any printable ASCII characters except '='.
                          type: string
                        value:
                          description: |-
                            Variable references $(VAR_NAME) are expanded
                            using the previously defined environment variables in the container and
                            any service environment variables. If a variable cannot be resolved,
                            the reference in the input string will be unchanged. Double $$ are reduced
                            to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                            "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                            Escaped references will never be expanded, regardless of whether the variable
                            exists or not.
                            Defaults to "".
                          type: string
                        valueFrom:
                          description: Source for the environment variable's value.
                            Cannot be used if value is not empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: |-
                                    The key to select from the ConfigMap's Data field.
                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its
                                    key must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              description: |-
                                Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath
                                    is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the
                                    specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              description: |-
                                FileKeyRef selects a key of the env file.
                                Requires the EnvFiles feature gate to be enabled.
                              properties:
                                key:
                                  description: |-
                                    The key within the env file. An invalid key will prevent the pod from starting.
                                    The keys defined within a source may consist of any printable ASCII characters except '='.
                                    During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                  type: string
                                optional:
                                  default: false
                                  description: |-
                                    Specify whether the file or its key must be defined. If the file or key
                                    does not exist, then the env var is not published.
                                    If optional is set to true and the specified key does not exist,
                                    the environment variable will not be set in the Pod's containers.

                                    If optional is set to false and the specified key does not exist,
                                    an error will be returned during Pod creation.
                                  type: boolean
                                path:
                                  description: |-
                                    The path within the volume from which to select the file.
                                    Must be relative and may not contain the '..' path or start with '..'.
                                  type: string
                                volumeName:
                                  description: The name of the volume mount containing
                                    the env file.
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              description: |-
                                Selects a resource of the container: only resources limits and requests
                                (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                              properties:
                                containerName:
                                  description: 'Container name: required for volumes,
                                    optional for env vars'
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Specifies the output format of the
                                    exposed resources, defaults to "1"
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: 'Required: resource to select'
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's
                                namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must
                                    be a valid secret key.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key
                                    must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 128
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  imagePullSecrets:
                    description: Secrets to pull images with, added to the server's.
                    items:
                      description: ObjectRef names a Secret or a ConfigMap.
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the pods. They cannot replace a label
                      that selects the pods.
                    maxProperties: 64
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: 'Node labels that the pods need, merged over kubernetes.io/os:
                      linux.'
                    maxProperties: 64
                    type: object
                  priorityClassName:
                    description: The pods' PriorityClass.
                    maxLength: 253
                    type: string
                  resources:
                    description: Requests and limits, merged over the defaults one
                      resource at a time.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                  securityContext:
                    description: |-
                      Merged over the default one field at a time. It must stay within the Pod
                      Security level restricted.
                    properties:
                      appArmorProfile:
                        description: |-
                          appArmorProfile is the AppArmor options to use by the containers in this pod.
                          Note that this field cannot be set when spec.os.name is windows.
                        properties:
                          localhostProfile:
                            description: |-
                              localhostProfile indicates a profile loaded on the node that should be used.
                              The profile must be preconfigured on the node to work.
                              Must match the loaded name of the profile.
                              Must be set if and only if type is "Localhost".
                            type: string
                          type:
                            description: |-
                              type indicates which kind of AppArmor profile will be applied.
                              Valid options are:
                                Localhost - a profile pre-loaded on the node.
                                RuntimeDefault - the container runtime's default profile.
                                Unconfined - no AppArmor enforcement.
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        description: |-
                          A special supplemental group that applies to all containers in a pod.
                          Some volume types allow the Kubelet to change the ownership of that volume
                          to be owned by the pod:

                          1. The owning GID will be the FSGroup
                          2. The setgid bit is set (new files created in the volume will be owned by FSGroup)
                          3. The permission bits are OR'd with rw-rw----

                          If unset, the Kubelet will not modify the ownership and permissions of any volume.
                          Note that this field cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        description: |-
                          fsGroupChangePolicy defines behavior of changing ownership and permission of the volume
                          before being exposed inside Pod. This field will only apply to
                          volume types which support fsGroup based ownership(and permissions).
                          It will have no effect on ephemeral volume types such as: secret, configmaps
                          and emptydir.
                          Valid values are "OnRootMismatch" and "Always". If not specified, "Always" is used.
                          Note that this field cannot be set when spec.os.name is windows.
                        type: string
                      runAsGroup:
                        description: |-
                          The GID to run the entrypoint of the container process.
                          Uses runtime default if unset.
                          May also be set in SecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext takes precedence
                          for that container.
                          Note that this field cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      runAsNonRoot:
                        description: |-
                          Indicates that the container must run as a non-root user.
                          If true, the Kubelet will validate the image at runtime to ensure that it
                          does not run as UID 0 (root) and fail to start the container if it does.
                          If unset or false, no such validation will be performed.
                          May also be set in SecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext takes precedence.
                        type: boolean
                      runAsUser:
                        description: |-
                          The UID to run the entrypoint of the container process.
                          Defaults to user specified in image metadata if unspecified.
                          May also be set in SecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext takes precedence
                          for that container.
                          Note that this field cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        description: |-
                          seLinuxChangePolicy defines how the container's SELinux label is applied to all volumes used by the Pod.
                          It has no effect on nodes that do not support SELinux or to volumes does not support SELinux.
                          Valid values are "MountOption" and "Recursive".

                          "Recursive" means relabeling of all files on all Pod volumes by the container runtime.
                          This may be slow for large volumes, but allows mixing privileged and unprivileged Pods sharing the same volume on the same node.

                          "MountOption" mounts all eligible Pod volumes with `-o context` mount option.
                          This requires all Pods that share the same volume to use the same SELinux label.
                          It is not possible to share the same volume among privileged and unprivileged Pods.
                          Eligible volumes are in-tree FibreChannel and iSCSI volumes, and all CSI volumes
                          whose CSI driver announces SELinux support by setting spec.seLinuxMount: true in their
                          CSIDriver instance. Other volumes are always re-labelled recursively.

                          If not specified, "MountOption" is used.

                          This field affects only Pods that have SELinux label set, either in PodSecurityContext or in SecurityContext of all containers.

                          All Pods that use the same volume should use the same seLinuxChangePolicy, otherwise some pods can get stuck in ContainerCreating state.
                          Note that this field cannot be set when spec.os.name is windows.
                        type: string
                      seLinuxOptions:
                        description: |-
                          The SELinux context to be applied to all containers.
                          If unspecified, the container runtime will allocate a random SELinux context for each
                          container.  May also be set in SecurityContext.  If set in
                          both SecurityContext and PodSecurityContext, the value specified in SecurityContext
                          takes precedence for that container.
                          Note that this field cannot be set when spec.os.name is windows.
                        properties:
                          level:
                            description: Level is SELinux level label that applies
                              to the container.
                            type: string
                          role:
                            description: Role is a SELinux role label that applies
                              to the container.
                            type: string
                          type:
                            description: Type is a SELinux type label that applies
                              to the container.
                            type: string
                          user:
                            description: User is a SELinux user label that applies
                              to the container.
                            type: string
                        type: object
                      seccompProfile:
                        description: |-
                          The seccomp options to use by the containers in this pod.
                          Note that this field cannot be set when spec.os.name is windows.
                        properties:
                          localhostProfile:
                            description: |-
                              localhostProfile indicates a profile defined in a file on the node should be used.
                              The profile must be preconfigured on the node to work.
                              Must be a descending path, relative to the kubelet's configured seccomp profile location.
                              Must be set if type is "Localhost". Must NOT be set for any other type.
                            type: string
                          type:
                            description: |-
                              type indicates which kind of seccomp profile will be applied.
                              Valid options are:

                              Localhost - a profile defined in a file on the node should be used.
                              RuntimeDefault - the container runtime default profile should be used.
                              Unconfined - no profile should be applied.
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        description: |-
                          A list of groups applied to the first process run in each container, in
                          addition to the container's primary GID and fsGroup (if specified).  If
                          the SupplementalGroupsPolicy feature is enabled, the
                          supplementalGroupsPolicy field determines whether these are in addition
                          to or instead of any group memberships defined in the container image.
                          If unspecified, no additional groups are added, though group memberships
                          defined in the container image may still be used, depending on the
                          supplementalGroupsPolicy field.
                          Note that this field cannot be set when spec.os.name is windows.
                        items:
                          format: int64
                          type: integer
                        type: array
                        x-kubernetes-list-type: atomic
                      supplementalGroupsPolicy:
                        description: |-
                          Defines how supplemental groups of the first container processes are calculated.
                          Valid values are "Merge" and "Strict". If not specified, "Merge" is used.
                          (Alpha) Using the field requires the SupplementalGroupsPolicy feature gate to be enabled
                          and the container runtime must implement support for this feature.
                          Note that this field cannot be set when spec.os.name is windows.
                        type: string
                      sysctls:
                        description: |-
                          Sysctls hold a list of namespaced sysctls used for the pod. Pods with unsupported
                          sysctls (by the container runtime) might fail to launch.
                          Note that this field cannot be set when spec.os.name is windows.
                        items:
                          description: Sysctl defines a kernel parameter to be set
                          properties:
                            name:
                              description: Name of a property to set
                              type: string
                            value:
                              description: Value of a property to set
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      windowsOptions:
                        description: |-
                          The Windows specific settings applied to all containers.
                          If unspecified, the options within a container's SecurityContext will be used.
                          If set in both SecurityContext and PodSecurityContext, the value specified in SecurityContext takes precedence.
                          Note that this field cannot be set when spec.os.name is linux.
                        properties:
                          gmsaCredentialSpec:
                            description: |-
                              GMSACredentialSpec is where the GMSA admission webhook
                              (https://github.com/kubernetes-sigs/windows-gmsa) inlines the contents of the
                              GMSA credential spec named by the GMSACredentialSpecName field.
                            type: string
                          gmsaCredentialSpecName:
                            description: GMSACredentialSpecName is the name of the
                              GMSA credential spec to use.
                            type: string
                          hostProcess:
                            description: |-
                              HostProcess determines if a container should be run as a 'Host Process' container.
                              All of a Pod's containers must have the same effective HostProcess value
                              (it is not allowed to have a mix of HostProcess containers and non-HostProcess containers).
                              In addition, if HostProcess is true then HostNetwork must also be set to true.
                            type: boolean
                          runAsUserName:
                            description: |-
                              The UserName in Windows to run the entrypoint of the container process.
                              Defaults to the user specified in image metadata if unspecified.
                              May also be set in PodSecurityContext. If set in both SecurityContext and
                              PodSecurityContext, the value specified in SecurityContext takes precedence.
                            type: string
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: 'runAsUser must be above 0: davit''s pods do not run
                        as root'
                      rule: '!has(self.runAsUser) || self.runAsUser > 0'
                    - message: 'runAsNonRoot must be true or absent: davit''s pods
                        do not run as root'
                      rule: '!has(self.runAsNonRoot) || self.runAsNonRoot'
                    - message: seccompProfile.type must be RuntimeDefault or Localhost
                      rule: '!has(self.seccompProfile) || self.seccompProfile.type
                        in [''RuntimeDefault'', ''Localhost'']'
                  serviceAccountName:
                    description: An existing ServiceAccount to run as, in place of
                      davit's choice.
                    maxLength: 253
                    type: string
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              ports:
                description: The ports that the operator listens on.
                items:
                  description: OperatorPort is a port of the operator's container.
                  properties:
                    containerPort:
                      description: The port's number.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    name:
                      description: A name that a Service can refer to.
                      maxLength: 15
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and single dashes,
                          with at least one letter
                        rule: self.matches('^[a-z0-9]+(-[a-z0-9]+)*$') && self.matches('[a-z]')
                    protocol:
                      default: TCP
                      description: The port's protocol.
                      enum:
                      - TCP
                      - UDP
                      - SCTP
                      type: string
                  required:
                  - containerPort
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - containerPort
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: each port needs a name of its own
                  rule: self.all(a, !has(a.name) || self.exists_one(b, has(b.name)
                    && b.name == a.name))
                - message: 'list each port number once, even if it serves two protocols:
                    Metacontroller cannot merge two such entries, and a Service reaches
                    an unlisted port by its number'
                  rule: self.all(a, self.exists_one(b, b.containerPort == a.containerPort))
              probes:
                description: HTTP probes. Without them, the operator counts as ready
                  once it runs.
                properties:
                  livenessPath:
                    default: /live
                    description: The path of the liveness probe.
                    maxLength: 256
                    pattern: ^/\S*$
                    type: string
                  port:
                    description: The port of both probes.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  readinessPath:
                    default: /ready
                    description: The path of the readiness probe.
                    maxLength: 256
                    pattern: ^/\S*$
                    type: string
                required:
                - port
                type: object
              registryHost:
                description: A registry, with or without a port and a path, to put
                  before image.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be a registry such as registry.example.com:5000, with
                    no scheme
                  rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*/?)?$')
              replicas:
                default: 1
                description: How many pods to run. More than one need an operator
                  that elects a leader.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              rules:
                description: |-
                  The operator's rights in its namespace. When absent, it has all rights there;
                  an empty list gives none.
                items:
                  description: OperatorRule is a rule of a Role or a ClusterRole.
                  properties:
                    apiGroups:
                      description: The API groups; "" is the core group.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    nonResourceURLs:
                      description: Paths of the API server, such as /metrics.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    resourceNames:
                      description: Limits the rule to the objects of these names.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: The resources, by their plurals.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    verbs:
                      description: What may be done; * is everything.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - verbs
                  type: object
                  x-kubernetes-validations:
                  - message: a rule needs apiGroups and resources, or else only nonResourceURLs
                    rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources)
                      && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              suspend:
                description: Stops all upgrades and repairs, so that changes by hand
                  stay. The operator keeps running.
                type: boolean
              uninstall:
                default: {}
                description: What is deleted with this resource, besides the operator.
                properties:
                  crds:
                    default: Retain
                    description: Delete removes each CRD of which no object remains.
                    enum:
                    - Retain
                    - Delete
                    type: string
                  customResources:
                    default: Retain
                    description: Delete removes the CRDs' objects from all namespaces,
                      while the operator still runs.
                    enum:
                    - Retain
                    - Delete
                    type: string
                  order:
                    description: |-
                      Kinds whose objects are deleted and waited for one after the other, before all
                      others. Write Kind, or Kind.group. By default, an object is deleted after those that need it.
                    items:
                      maxLength: 317
                      pattern: ^[A-Za-z][-A-Za-z0-9.]*$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  skipHooks:
                    description: Uninstalls a chart without running its hooks.
                    type: boolean
                  timeoutSeconds:
                    default: 300
                    description: |-
                      How long to wait for the objects, and for the operator's pods, to disappear
                      before the deletion is reported as stalled.
                    format: int32
                    maximum: 86400
                    minimum: 1
                    type: integer
                type: object
              usePullSecrets:
                description: Adds the server's pull secrets to the release's pods.
                type: boolean
              useRegistryMirror:
                description: Pulls the release's images from the server's registry
                  mirror, except those that images gives a newName.
                type: boolean
              verifyEvery:
                description: |-
                  How often to apply the release again, such as 30m or 24h. By default only
                  a workload that is deleted or edited causes that.
                maxLength: 18
                type: string
                x-kubernetes-validations:
                - message: must be at least a minute, in hours and minutes, such as
                    30m or 24h
                  rule: self.matches('^([0-9]{1,5}[hms]){1,3}$') && duration(self)
                    >= duration('1m')
            required:
            - namespace
            type: object
            x-kubernetes-validations:
            - fieldPath: .namePrefix
              message: 'namePrefix is immutable: create another OperatorInstall'
              rule: has(self.namePrefix) == has(oldSelf.namePrefix) && (!has(self.namePrefix)
                || self.namePrefix == oldSelf.namePrefix)
            - fieldPath: .clusterMode
              message: clusterMode needs clusterRole or clusterRules, or the operator
                would have no rights
              rule: '!(has(self.clusterMode) && self.clusterMode) || has(self.clusterRole)
                || (has(self.clusterRules) && size(self.clusterRules) > 0)'
            - fieldPath: .rules
              message: 'clusterMode creates no Role: move rules to clusterRules, or
                leave clusterMode off to have both'
              rule: '!(has(self.clusterMode) && self.clusterMode) || !has(self.rules)'
            - fieldPath: .rules
              message: nonResourceURLs belong in clusterRules
              rule: '!has(self.rules) || self.rules.all(r, !has(r.nonResourceURLs))'
            - fieldPath: .image
              message: image must not be empty
              rule: '!has(self.image) || size(self.image) > 0'
            - message: set exactly one of chart, manifests and image
              rule: '[has(self.chart), has(self.manifests), has(self.image)].exists_one(set,
                set)'
            - message: 'a resource cannot change between image and a chart or manifests:
                delete it with --cascade=orphan, and create one with adopt: true'
              rule: has(self.image) == has(oldSelf.image)
            - message: patches, images, useRegistryMirror, usePullSecrets, adopt,
                verifyEvery and migrateStoredVersions need manifests or a chart
              rule: '!has(self.image) || !(has(self.patches) || has(self.images) ||
                has(self.useRegistryMirror) || has(self.usePullSecrets) || has(self.adopt)
                || has(self.verifyEvery) || has(self.migrateStoredVersions))'
            - fieldPath: .crds
              message: with manifests, list the CRDs' sources there too
              rule: '!has(self.manifests) || !has(self.crds)'
            - fieldPath: .crds
              message: a chart brings its own CRDs; install others with a second OperatorInstall,
                and name that in dependsOn
              rule: '!has(self.chart) || !has(self.crds)'
            - message: 'namePrefix, registryHost, imagePullPolicy, command, args,
                env, replicas, ports, probes, rules and the cluster rights go with
                image: change manifests with patches and images, and a chart also
                with its values'
              rule: has(self.image) || !(has(self.namePrefix) || has(self.registryHost)
                || has(self.command) || has(self.args) || has(self.env) || has(self.ports)
                || has(self.probes) || has(self.rules) || has(self.clusterMode) ||
                has(self.clusterRole) || has(self.clusterRules) || self.replicas !=
                1 || self.imagePullPolicy != 'Always')
          status:
            default:
              observedGeneration: -1
            description: What davit last saw.
            properties:
              cascades:
                description: Set once davit has seen that the resource is being deleted,
                  and not with --cascade=orphan.
                type: boolean
              conditions:
                description: |-
                  Ready says that the resource does its job, Reconciling that davit is working
                  towards that, and Stalled that it needs your help.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              crds:
                description: The CRDs of the sources, and those that davit wrote from
                  earlier ones.
                items:
                  description: CRDStatus reports one CRD that a resource needs.
                  properties:
                    differs:
                      description: Set if the CRD is Foreign, and its versions or
                        schemas were not the source's at the latest run.
                      type: boolean
                    kept:
                      description: 'Set if the CRD has kept its schemas: they have
                        all that the source has, and stored objects need the rest.'
                      type: boolean
                    name:
                      description: The CRD's name.
                      type: string
                    origin:
                      description: |-
                        Source: davit wrote it from a source. Foreign: someone else wrote it, and davit leaves it as it is.
                        Placeholder: an earlier release of davit wrote it with an open schema, and it is still to be replaced.
                      enum:
                      - Source
                      - Placeholder
                      - Foreign
                      type: string
                    sha256:
                      description: The SHA-256 of the file that davit downloaded from
                        upstream, if it wrote the CRD from one.
                      type: string
                  required:
                  - name
                  - origin
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              dependenciesReadyAt:
                description: The generation at which all of dependsOn were last seen
                  Ready.
                format: int64
                type: integer
              history:
                description: The last ten things that happened, oldest first.
                items:
                  description: HistoryEntry is one thing that happened to a resource.
                  properties:
                    message:
                      description: The start of the message that went with it.
                      type: string
                    reason:
                      description: What happened, in one word.
                      type: string
                    time:
                      description: When davit saw it.
                      format: date-time
                      type: string
                  required:
                  - reason
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              image:
                description: The image that the operator's Deployment has.
                type: string
              install:
                description: The latest Job that ensured the namespace and the CRDs,
                  or applied the release.
                properties:
                  cause:
                    description: Why the Job ran although the one before it had succeeded
                      with the same settings.
                    type: string
                  failures:
                    description: How many runs in a row have failed with these settings.
                    format: int32
                    type: integer
                  finishedAt:
                    description: When the Job finished.
                    format: date-time
                    type: string
                  inputs:
                    description: A hash of the settings that the Job ran with.
                    type: string
                  job:
                    description: The name of the Job.
                    type: string
                  number:
                    description: Counts the runs, from 1.
                    format: int32
                    type: integer
                  periodic:
                    description: Set if the Job ran only because verifyEvery had passed.
                      Ready stays true during such a run.
                    type: boolean
                  reason:
                    description: Why the Job failed; while a retry runs, why the one
                      before it failed.
                    type: string
                  repeats:
                    description: How many runs in a row have had this cause.
                    format: int32
                    type: integer
                  result:
                    description: How far the Job has come.
                    enum:
                    - Running
                    - Succeeded
                    - Failed
                    type: string
                  started:
                    description: Whether the running Job's pod has been seen to start.
                    type: boolean
                  trigger:
                    description: A hash of the last value of the annotation davit.dev/run
                      that started a run.
                    type: string
                required:
                - inputs
                - job
                - number
                - result
                type: object
              lastHandledRun:
                description: The value of the annotation davit.dev/run, once the run
                  that it asked for has ended.
                type: string
              lastSuspension:
                description: The latest generation that had suspend set. When a suspension
                  ends, davit applies the release again.
                format: int64
                type: integer
              missingSince:
                description: Since when davit has asked for a child that has not appeared.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes;
                  -1 before the first sync.
                format: int64
                type: integer
              pending:
                description: The children that davit has asked to be created, updated
                  or deleted, and still waits for.
                items:
                  description: PendingChild is a child that is not yet as davit has
                    asked for it.
                  properties:
                    child:
                      description: The child's kind, namespace and name.
                      type: string
                    since:
                      description: Since when it has waited.
                      format: date-time
                      type: string
                    state:
                      description: What davit waits for.
                      enum:
                      - Creation
                      - Update
                      - Deletion
                      type: string
                  required:
                  - child
                  - since
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              release:
                description: What the latest successful run of the release applied.
                properties:
                  job:
                    description: That run's Job.
                    type: string
                  keptEntries:
                    description: Entries of adopted Secrets that keep their values,
                      although the release has others.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  leftOut:
                    description: Helm's test, delete and rollback hooks, which are
                      not applied.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  objects:
                    description: How many objects the release has.
                    format: int32
                    type: integer
                  retained:
                    description: Claims and Namespaces that have left the release,
                      and were not pruned.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  revision:
                    description: With a chart, the revision of the Helm release.
                    format: int32
                    type: integer
                  unpruned:
                    description: Objects that have left the release, and are pruned
                      once its workloads have rolled out.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  workloads:
                    description: The Deployments, StatefulSets and DaemonSets that
                      Ready follows.
                    items:
                      description: ReleaseWorkload is a workload as a run left it.
                      properties:
                        autoscaled:
                          description: Set if an autoscaler decides its replicas.
                          type: boolean
                        generation:
                          description: Its generation.
                          format: int64
                          type: integer
                        kind:
                          description: Its kind.
                          type: string
                        name:
                          description: Its name.
                          type: string
                        namespace:
                          description: Its namespace.
                          type: string
                        specHash:
                          description: A hash of its spec, by which davit sees an
                            edit.
                          type: string
                        uid:
                          description: Its UID.
                          type: string
                      required:
                      - generation
                      - kind
                      - name
                      - namespace
                      - specHash
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - job
                - objects
                type: object
              stage:
                description: The step that the install, the upgrade or the uninstall
                  has reached.
                enum:
                - Dependencies
                - CRDs
                - Rights
                - Deployment
                - Release
                - Workloads
                - Installed
                - Dependents
                - DeletingCustomResources
                - DeletingRelease
                - DeletingDeployment
                - DeletingBindings
                - DeletingRoles
                - DeletingServiceAccount
                - DeletingCRDs
                type: string
              uninstall:
                description: The Jobs of the uninstall.
                properties:
                  crds:
                    description: The latest Job that deleted CRDs.
                    properties:
                      cause:
                        description: Why the Job ran although the one before it had
                          succeeded with the same settings.
                        type: string
                      failures:
                        description: How many runs in a row have failed with these
                          settings.
                        format: int32
                        type: integer
                      finishedAt:
                        description: When the Job finished.
                        format: date-time
                        type: string
                      inputs:
                        description: A hash of the settings that the Job ran with.
                        type: string
                      job:
                        description: The name of the Job.
                        type: string
                      number:
                        description: Counts the runs, from 1.
                        format: int32
                        type: integer
                      periodic:
                        description: Set if the Job ran only because verifyEvery had
                          passed. Ready stays true during such a run.
                        type: boolean
                      reason:
                        description: Why the Job failed; while a retry runs, why the
                          one before it failed.
                        type: string
                      repeats:
                        description: How many runs in a row have had this cause.
                        format: int32
                        type: integer
                      result:
                        description: How far the Job has come.
                        enum:
                        - Running
                        - Succeeded
                        - Failed
                        type: string
                      started:
                        description: Whether the running Job's pod has been seen to
                          start.
                        type: boolean
                      trigger:
                        description: A hash of the last value of the annotation davit.dev/run
                          that started a run.
                        type: string
                    required:
                    - inputs
                    - job
                    - number
                    - result
                    type: object
                  customResources:
                    description: The latest Job that deleted custom resources.
                    properties:
                      cause:
                        description: Why the Job ran although the one before it had
                          succeeded with the same settings.
                        type: string
                      failures:
                        description: How many runs in a row have failed with these
                          settings.
                        format: int32
                        type: integer
                      finishedAt:
                        description: When the Job finished.
                        format: date-time
                        type: string
                      inputs:
                        description: A hash of the settings that the Job ran with.
                        type: string
                      job:
                        description: The name of the Job.
                        type: string
                      number:
                        description: Counts the runs, from 1.
                        format: int32
                        type: integer
                      periodic:
                        description: Set if the Job ran only because verifyEvery had
                          passed. Ready stays true during such a run.
                        type: boolean
                      reason:
                        description: Why the Job failed; while a retry runs, why the
                          one before it failed.
                        type: string
                      repeats:
                        description: How many runs in a row have had this cause.
                        format: int32
                        type: integer
                      result:
                        description: How far the Job has come.
                        enum:
                        - Running
                        - Succeeded
                        - Failed
                        type: string
                      started:
                        description: Whether the running Job's pod has been seen to
                          start.
                        type: boolean
                      trigger:
                        description: A hash of the last value of the annotation davit.dev/run
                          that started a run.
                        type: string
                    required:
                    - inputs
                    - job
                    - number
                    - result
                    type: object
                  pods:
                    description: The latest Job that waited for the operator's pods
                      to end.
                    properties:
                      cause:
                        description: Why the Job ran although the one before it had
                          succeeded with the same settings.
                        type: string
                      failures:
                        description: How many runs in a row have failed with these
                          settings.
                        format: int32
                        type: integer
                      finishedAt:
                        description: When the Job finished.
                        format: date-time
                        type: string
                      inputs:
                        description: A hash of the settings that the Job ran with.
                        type: string
                      job:
                        description: The name of the Job.
                        type: string
                      number:
                        description: Counts the runs, from 1.
                        format: int32
                        type: integer
                      periodic:
                        description: Set if the Job ran only because verifyEvery had
                          passed. Ready stays true during such a run.
                        type: boolean
                      reason:
                        description: Why the Job failed; while a retry runs, why the
                          one before it failed.
                        type: string
                      repeats:
                        description: How many runs in a row have had this cause.
                        format: int32
                        type: integer
                      result:
                        description: How far the Job has come.
                        enum:
                        - Running
                        - Succeeded
                        - Failed
                        type: string
                      started:
                        description: Whether the running Job's pod has been seen to
                          start.
                        type: boolean
                      trigger:
                        description: A hash of the last value of the annotation davit.dev/run
                          that started a run.
                        type: string
                    required:
                    - inputs
                    - job
                    - number
                    - result
                    type: object
                  release:
                    description: The latest Job that deleted the objects of the release.
                    properties:
                      cause:
                        description: Why the Job ran although the one before it had
                          succeeded with the same settings.
                        type: string
                      failures:
                        description: How many runs in a row have failed with these
                          settings.
                        format: int32
                        type: integer
                      finishedAt:
                        description: When the Job finished.
                        format: date-time
                        type: string
                      inputs:
                        description: A hash of the settings that the Job ran with.
                        type: string
                      job:
                        description: The name of the Job.
                        type: string
                      number:
                        description: Counts the runs, from 1.
                        format: int32
                        type: integer
                      periodic:
                        description: Set if the Job ran only because verifyEvery had
                          passed. Ready stays true during such a run.
                        type: boolean
                      reason:
                        description: Why the Job failed; while a retry runs, why the
                          one before it failed.
                        type: string
                      repeats:
                        description: How many runs in a row have had this cause.
                        format: int32
                        type: integer
                      result:
                        description: How far the Job has come.
                        enum:
                        - Running
                        - Succeeded
                        - Failed
                        type: string
                      started:
                        description: Whether the running Job's pod has been seen to
                          start.
                        type: boolean
                      trigger:
                        description: A hash of the last value of the annotation davit.dev/run
                          that started a run.
                        type: string
                    required:
                    - inputs
                    - job
                    - number
                    - result
                    type: object
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
