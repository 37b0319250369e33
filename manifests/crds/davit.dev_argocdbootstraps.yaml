---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  labels:
    app.kubernetes.io/part-of: davit
  name: argocdbootstraps.davit.dev
spec:
  group: davit.dev
  names:
    categories:
    - davit
    kind: ArgoCDBootstrap
    listKind: ArgoCDBootstrapList
    plural: argocdbootstraps
    shortNames:
    - dboot
    singular: argocdbootstrap
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.repository.url
      name: Repository
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ArgoCDBootstrap gives a cluster a minimal Argo CD and a root Application, and
          steps aside when Git or the Argo CD operator takes over.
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
            description: The Argo CD that should run, and the repository that it starts
              from.
            properties:
              applicationSet:
                description: The ApplicationSet controller.
                properties:
                  enabled:
                    description: Whether davit runs it; by default it does.
                    type: boolean
                  resources:
                    description: Requests and limits, merged over the defaults and
                      pod.resources.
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
                type: object
              cmdParams:
                additionalProperties:
                  type: string
                description: Entries of argocd-cmd-params-cm. A change restarts the
                  components that read the entry.
                maxProperties: 256
                type: object
              commonLabels:
                additionalProperties:
                  type: string
                description: Labels for all of Argo CD's objects and pods. They cannot
                  replace a label that selects pods.
                maxProperties: 64
                type: object
              controller:
                description: The application controller.
                properties:
                  resources:
                    description: Requests and limits, merged over the defaults and
                      pod.resources.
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
                type: object
              crds:
                description: Where Argo CD's CRDs come from. davit downloads those
                  that no source has, for the version that runs.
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
              extraConfig:
                additionalProperties:
                  type: string
                description: Entries of argocd-cm.
                maxProperties: 256
                type: object
              helmRelease:
                description: |-
                  The release name under which Git will install Argo CD's Helm chart, usually argocd. davit then starts Argo CD as the
                  chart needs it. Without this, davit finds that out from restoreFrom's backup, or restarts Argo CD when the chart arrives.
                maxLength: 53
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              image:
                description: Argo CD's image; by default quay.io/argoproj/argocd.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: must be an image such as registry.example.com/team/name:v1,
                    with no scheme and no spaces
                  rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$')
                    && !self.contains('://')
              namespace:
                default: argocd
                description: Argo CD's namespace, created if it is missing. It cannot
                  be changed.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'namespace is immutable: create another ArgoCDBootstrap
                    for another namespace'
                  rule: self == oldSelf
              operator:
                description: |-
                  Where the Argo CD operator runs. Setting it allows davit to restart an
                  operator that is stuck after the hand-over; the hand-over does not need it.
                properties:
                  namespace:
                    description: The operator's namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  podSelector:
                    description: Selects the operator's pods, which davit may delete.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                    x-kubernetes-validations:
                    - message: 'podSelector must not be empty: it would select every
                        pod in the namespace'
                      rule: has(self.matchLabels) && size(self.matchLabels) > 0 ||
                        has(self.matchExpressions) && size(self.matchExpressions)
                        > 0
                required:
                - namespace
                - podSelector
                type: object
              pod:
                description: |-
                  Adjusts Argo CD's pods. It also applies to davit's Jobs, except for resources,
                  affinity to other pods, and env other than the proxy variables.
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
                x-kubernetes-validations:
                - message: 'serviceAccountName cannot be set: one account for all
                    pods would give each the controller''s rights'
                  rule: '!has(self.serviceAccountName)'
              project:
                default: bootstrap
                description: The root Application's AppProject, created if it is missing.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              redis:
                description: Argo CD's cache.
                properties:
                  image:
                    description: |-
                      The image; by default public.ecr.aws/docker/library/redis:8.2.3-alpine. A redis
                      that started with an earlier default keeps that.
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an image such as registry.example.com/team/name:v1,
                        with no scheme and no spaces
                      rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$')
                        && !self.contains('://')
                  resources:
                    description: Requests and limits, merged over the defaults and
                      pod.resources.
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
                type: object
              repoServer:
                description: The repo server.
                properties:
                  resources:
                    description: Requests and limits, merged over the defaults and
                      pod.resources.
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
                type: object
              repositories:
                description: Further repositories that Argo CD may read, for the Applications
                  that the root creates.
                items:
                  description: Repository is a Git repository, a Helm repository or
                    an OCI registry, and how to reach it.
                  properties:
                    knownHosts:
                      description: The SSH server's host keys, unless another repository
                        lists them.
                      maxLength: 8192
                      type: string
                    prefix:
                      description: Uses the credentials for every repository whose
                        address begins with url.
                      type: boolean
                    secretRef:
                      description: A Secret in davit's namespace, with the entries
                        of repository.secretRef. An SSH url needs one.
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    type:
                      default: git
                      description: What the repository serves.
                      enum:
                      - git
                      - helm
                      - oci
                      type: string
                    url:
                      description: The address, as the Applications name it. A Helm
                        repository with no scheme is an OCI registry.
                      maxLength: 1024
                      pattern: ^[^[:space:]]+$
                      type: string
                      x-kubernetes-validations:
                      - message: remove the user name and its @; a user name, password
                          or token goes into secretRef
                        rule: '!self.matches(''^(https?|oci)://[^/]*@'') || self.matches(''^https://[^/:@]*@[^/@]*/'')
                          && self.startsWith(''https://'' + self.split(''/'')[3] +
                          ''@'')'
                  required:
                  - url
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - url
                x-kubernetes-list-type: map
              repository:
                description: The Git repository that the root Application syncs.
                properties:
                  caBundle:
                    description: Certificate authorities to trust for an https url,
                      in davit's namespace.
                    properties:
                      configMapRef:
                        description: The ConfigMap that holds the certificates.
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
                        default: ca.crt
                        description: The entry that holds them.
                        maxLength: 253
                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                        type: string
                      secretRef:
                        description: The Secret that holds the certificates.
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
                  helm:
                    description: Options for a path that holds a Helm chart.
                    properties:
                      releaseName:
                        description: The release's name; by default the root Application's.
                        maxLength: 53
                        type: string
                      valueFiles:
                        description: Files of values, relative to path.
                        items:
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      values:
                        description: Values as YAML text, which win over the files.
                        maxLength: 32768
                        type: string
                    type: object
                  knownHosts:
                    description: The SSH server's host keys, in the format of known_hosts.
                    maxLength: 32768
                    type: string
                  kustomize:
                    description: Options for a path that holds a kustomization.
                    properties:
                      commonAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every object.
                        maxProperties: 64
                        type: object
                      commonLabels:
                        additionalProperties:
                          type: string
                        description: Labels for every object.
                        maxProperties: 64
                        type: object
                      components:
                        description: Components to add, relative to path.
                        items:
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      images:
                        description: Images to replace, as old=new:tag.
                        items:
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      namePrefix:
                        description: Goes before every name.
                        maxLength: 63
                        type: string
                      nameSuffix:
                        description: Goes after every name.
                        maxLength: 63
                        type: string
                      namespace:
                        description: The namespace of every object.
                        maxLength: 63
                        type: string
                    type: object
                  path:
                    default: manifests/apps/
                    description: The folder with the root's manifests; . is the top.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be a relative path inside the repository
                      rule: '!self.matches(''^/|(^|/)[.][.](/|$)'')'
                  recurse:
                    description: Also reads the plain manifests in the folders below
                      path. Set at most one of recurse, helm and kustomize.
                    type: boolean
                  revision:
                    default: HEAD
                    description: The branch, tag or commit.
                    maxLength: 256
                    minLength: 1
                    type: string
                  secretRef:
                    description: |-
                      A Secret in davit's namespace with the entries that Argo CD knows:
                      sshPrivateKey, or username and password. Without it, an SSH url gets a
                      generated deploy key and an https url no credentials.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: |-
                      The repository, as https://host/path, ssh://user@host[:port]/path or user@host:path. An https URL may
                      have a user name that is also the first folder of its path, as those of Azure DevOps do.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: must be https://host/path, ssh://user@host[:port]/path
                        or user@host:path; a password or token goes into secretRef
                      rule: self.matches('^((https://([-a-zA-Z0-9._]+@)?|ssh://[-a-zA-Z0-9._]+@)[a-zA-Z0-9][-a-zA-Z0-9._]*(:[0-9]{1,5})?/|[a-zA-Z0-9][-a-zA-Z0-9._]*@[a-zA-Z0-9][-a-zA-Z0-9._]*:)[^@[:space:]]+$')
                    - message: remove the user name and its @, since it could be a
                        token; credentials go into secretRef
                      rule: '!self.matches(''^https://[^/:]*@.*/'') || self.startsWith(''https://''
                        + self.split(''/'')[3] + ''@'')'
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: 'an SSH url needs knownHosts: put there what ssh-keyscan
                    prints for the host, after you have checked it'
                  rule: self.url.startsWith('https://') || has(self.knownHosts) &&
                    self.knownHosts.matches('[^[:space:]]')
                - message: 'caBundle is for an https url: remove it'
                  rule: self.url.startsWith('https://') || !has(self.caBundle)
              restoreFrom:
                description: |-
                  A backup to restore once, before the application controller first starts. It has no
                  effect on an Argo CD that has run, so it can stay in Git.
                properties:
                  allowEmpty:
                    description: Starts a new Argo CD if the storage holds no backup,
                      so that the same manifest serves the first day. The bucket must
                      exist.
                    type: boolean
                  backup:
                    description: The backup's file name; by default the latest. It
                      must be named when several exports or clusters still write to
                      the storage.
                    maxLength: 200
                    type: string
                    x-kubernetes-validations:
                    - message: must be a file name as `davit backup list` shows it;
                        its folder goes into storage.prefix
                      rule: self.matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*)?$')
                  serviceAccountName:
                    description: An account in davit's namespace for the worker, as
                      storage.workloadIdentity needs it.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  storage:
                    description: |-
                      The storage, as the export names it. Its Secret and its caBundle are in davit's namespace.
                      The Secret is copied to Argo CD's namespace, for the export's next backup.
                    properties:
                      azureCloud:
                        description: The Azure cloud that the account is in; by default
                          AzurePublic.
                        enum:
                        - AzurePublic
                        - AzureChina
                        - AzureUSGovernment
                        type: string
                      backend:
                        description: local (a claim, and the default), aws or s3 (any
                          S3 server), azure or gcp, in any letter case.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be local, aws (or s3), azure or gcp
                          rule: self.lowerAscii() in ['', 'local', 'aws', 's3', 'azure',
                            'gcp']
                      bucket:
                        description: The bucket or container, in place of the one
                          that the Secret names.
                        maxLength: 222
                        pattern: ^[a-zA-Z0-9][-._a-zA-Z0-9]+[a-zA-Z0-9]$
                        type: string
                      caBundle:
                        description: Certificate authorities to trust in addition
                          to the public ones.
                        properties:
                          configMapRef:
                            description: The ConfigMap that holds the certificates.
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
                            default: ca.crt
                            description: The entry that holds them.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          secretRef:
                            description: The Secret that holds the certificates.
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
                      claimName:
                        description: The PersistentVolumeClaim of the backend local;
                          by default the export's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      endpoint:
                        description: The server, if it is not the cloud's own, such
                          as http://minio.storage.svc:9000.
                        maxLength: 300
                        type: string
                        x-kubernetes-validations:
                        - message: must be a URL such as http://minio.storage.svc:9000,
                            with no credentials and no query
                          rule: self.matches('^https?://([a-zA-Z0-9]([-a-zA-Z0-9._]*[a-zA-Z0-9.])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?(/[-/._a-zA-Z0-9]*)?$')
                      prefix:
                        description: The folder in the bucket or the claim, such as
                          clusters/production.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: must be a path such as clusters/production, of
                            letters, digits and -._= with no part that begins with
                            a dot
                          rule: self.matches('^/?([-_=a-zA-Z0-9][-._=a-zA-Z0-9]*(/|$))*$')
                      pvc:
                        description: |-
                          How an export creates that claim if it is missing; by default 2Gi, ReadWriteOnce.
                          A claim that exists is never changed.
                        properties:
                          accessModes:
                            description: |-
                              accessModes contains the desired access modes the volume should have.
                              More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          dataSource:
                            description: |-
                              dataSource field can be used to specify either:
                              * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot)
                              * An existing PVC (PersistentVolumeClaim)
                              If the provisioner or an external controller can support the specified data source,
                              it will create a new volume based on the contents of the specified data source.
                              dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be
                              copied to dataSource when dataSourceRef.namespace is not specified.
                              If the namespace is specified, then dataSourceRef will not be copied to dataSource.
                            properties:
                              apiGroup:
                                description: |-
                                  APIGroup is the group for the resource being referenced.
                                  If APIGroup is not specified, the specified Kind must be in the core API group.
                                  For any other third-party types, APIGroup is required.
                                type: string
                              kind:
                                description: Kind is the type of resource being referenced
                                type: string
                              name:
                                description: Name is the name of resource being referenced
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                            x-kubernetes-map-type: atomic
                          dataSourceRef:
                            description: |-
                              dataSourceRef specifies the object from which to populate the volume with data, if a non-empty
                              volume is desired. This may be any object from a non-empty API group (non
                              core object) or a PersistentVolumeClaim object.
                              When this field is specified, volume binding will only succeed if the type of
                              the specified object matches some installed volume populator or dynamic
                              provisioner.
                              This field will replace the functionality of the dataSource field and as such
                              if both fields are non-empty, they must have the same value. For backwards
                              compatibility, when namespace isn't specified in dataSourceRef,
                              both fields (dataSource and dataSourceRef) will be set to the same
                              value automatically if one of them is empty and the other is non-empty.
                              When namespace is specified in dataSourceRef,
                              dataSource isn't set to the same value and must be empty.
                              There are three important differences between dataSource and dataSourceRef:
                              * While dataSource only allows two specific types of objects, dataSourceRef
                                allows any non-core object, as well as PersistentVolumeClaim objects.
                              * While dataSource ignores disallowed values (dropping them), dataSourceRef
                                preserves all values, and generates an error if a disallowed value is
                                specified.
                              * While dataSource only allows local objects, dataSourceRef allows objects
                                in any namespaces.
                              (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                            properties:
                              apiGroup:
                                description: |-
                                  APIGroup is the group for the resource being referenced.
                                  If APIGroup is not specified, the specified Kind must be in the core API group.
                                  For any other third-party types, APIGroup is required.
                                type: string
                              kind:
                                description: Kind is the type of resource being referenced
                                type: string
                              name:
                                description: Name is the name of resource being referenced
                                type: string
                              namespace:
                                description: |-
                                  Namespace is the namespace of resource being referenced
                                  Note that when a namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required in the referent namespace to allow that namespace's owner to accept the reference. See the ReferenceGrant documentation for details.
                                  (Alpha) This field requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          resources:
                            description: |-
                              resources represents the minimum resources the volume should have.
                              Users are allowed to specify resource requirements
                              that are lower than previous value but must still be higher than capacity recorded in the
                              status field of the claim.
                              More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources
                            properties:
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
                          selector:
                            description: selector is a label query over volumes to
                              consider for binding.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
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
                          storageClassName:
                            description: |-
                              storageClassName is the name of the StorageClass required by the claim.
                              More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1
                            type: string
                          volumeAttributesClassName:
                            description: |-
                              volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim.
                              If specified, the CSI driver will create or update the volume with the attributes defined
                              in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName,
                              it can be changed after the claim is created. An empty string or nil value indicates that no
                              VolumeAttributesClass will be applied to the claim. If the claim enters an Infeasible error state,
                              this field can be reset to its previous value (including nil) to cancel the modification.
                              If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be
                              set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource
                              exists.
                              More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/
                            type: string
                          volumeMode:
                            description: |-
                              volumeMode defines what type of volume is required by the claim.
                              Value of Filesystem is implied when not included in claim spec.
                            type: string
                          volumeName:
                            description: volumeName is the binding reference to the
                              PersistentVolume backing this claim.
                            type: string
                        type: object
                      region:
                        description: The S3 region, in place of the Secret's, or the
                          location of a new Google bucket.
                        maxLength: 64
                        pattern: ^[-_a-zA-Z0-9]+$
                        type: string
                      secretName:
                        description: |-
                          The Secret with backup.key and the cloud's credentials; by default <name>-export.
                          If you name one here, davit waits for it and never creates it. It can be one that a Bucket writes.
                        maxLength: 253
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                        type: string
                      serverSideEncryption:
                        description: Asks S3 to encrypt each file too, as some bucket
                          policies demand.
                        properties:
                          kmsKeyID:
                            description: The ID, alias or ARN of the KMS key; by default
                              the server's choice.
                            maxLength: 2048
                            pattern: ^[-/:._a-zA-Z0-9]+$
                            type: string
                          type:
                            description: S3 for keys that the server manages, or KMS.
                            enum:
                            - S3
                            - KMS
                            type: string
                        required:
                        - type
                        type: object
                        x-kubernetes-validations:
                        - message: kmsKeyID needs the type KMS
                          rule: '!has(self.kmsKeyID) || self.type == ''KMS'''
                      workloadIdentity:
                        description: Signs in with the cloud identity of pod.serviceAccountName,
                          in place of credentials in the Secret.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: set secretName to the Secret in davit's namespace that
                        holds backup.key
                      rule: has(self.secretName) && size(self.secretName) > 0
                    - message: set backend to aws, azure or gcp, or claimName to a
                        claim in davit's namespace
                      rule: has(self.claimName) || has(self.backend) && !(self.backend.lowerAscii()
                        in ['', 'local'])
                    - message: 'bucket, region, endpoint, caBundle and workloadIdentity
                        need a cloud: set backend to aws, azure or gcp'
                      rule: has(self.backend) && !(self.backend.lowerAscii().matches('^(local)?$'))
                        || !(has(self.bucket) || has(self.region) || has(self.endpoint)
                        || has(self.caBundle) || has(self.workloadIdentity) && self.workloadIdentity)
                    - message: claimName needs the backend local
                      rule: '!has(self.claimName) || !has(self.backend) || self.backend.lowerAscii().matches(''^(local)?$'')'
                    - message: 'an S3 endpoint has no path: put that into bucket and
                        prefix'
                      rule: '!has(self.endpoint) || !has(self.backend) || !(self.backend.lowerAscii()
                        in [''aws'', ''s3'']) || self.endpoint.matches(''^https?://[^/]+/?$'')'
                    - message: serverSideEncryption needs the backend aws or s3
                      rule: '!has(self.serverSideEncryption) || has(self.backend)
                        && self.backend.lowerAscii() in [''aws'', ''s3'']'
                    - message: azureCloud needs the backend azure
                      rule: '!has(self.azureCloud) || has(self.backend) && self.backend.lowerAscii()
                        == ''azure'''
                required:
                - storage
                type: object
              rootApplication:
                default: root
                description: The root Application's name. It cannot be changed.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'rootApplication is immutable: two roots would fight over
                    the same objects'
                  rule: self == oldSelf
              server:
                description: The API server.
                properties:
                  resources:
                    description: Requests and limits, merged over the defaults and
                      pod.resources.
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
                type: object
              suspend:
                description: Keeps the application and ApplicationSet controllers
                  at zero replicas, so that an ArgoCDRestore can go first.
                type: boolean
              version:
                description: |-
                  The image's tag or digest; by default the image's own, or v3.5.1. An Argo CD
                  that started with an earlier default keeps that.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: must be a tag such as v1.2.3, or a digest such as sha256:0123…
                  rule: self.matches('^([a-zA-Z0-9_][-a-zA-Z0-9._]{0,127}|([a-zA-Z0-9_][-a-zA-Z0-9._]{0,127})?@?sha(256|512):[a-f0-9]+)?$')
              watchEvery:
                description: |-
                  How often to restore missing objects, look for the operator and report the root's state. By default that
                  is every 5 minutes, and every hour after a hand-over unless operator is set.
                enum:
                - 1m
                - 2m
                - 5m
                - 10m
                - 15m
                - 30m
                type: string
            required:
            - repository
            type: object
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
                description: The CRDs that davit found or wrote.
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
                x-kubernetes-list-type: atomic
              handedOverTo:
                description: Who runs Argo CD, once the hand-over has ended.
                enum:
                - Git
                - Operator
                type: string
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
                description: The image that Argo CD should run, until it is handed
                  over.
                type: string
              lastFailure:
                description: The latest periodic check (see watchEvery) that failed
                  or was missed. It stays after later ones succeed.
                properties:
                  job:
                    description: Its Job, if it had one.
                    type: string
                  message:
                    description: The worker's error message, if it could report one.
                    type: string
                  reason:
                    description: Why it failed.
                    type: string
                  resolved:
                    description: Set on a scheduled run's failure once a later run
                      has succeeded.
                    type: boolean
                  time:
                    description: When it failed, or was due.
                    format: date-time
                    type: string
                required:
                - reason
                - time
                type: object
              lastHandledRun:
                description: The value of the annotation davit.dev/run, once the run
                  that it asked for has ended.
                type: string
              lastRepair:
                description: The latest time that davit restarted a stuck Argo CD
                  operator.
                properties:
                  error:
                    description: What went wrong, if anything.
                    type: string
                  pods:
                    description: The operator's pods that were deleted.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  secretCopy:
                    description: The Secret that holds what argocd-secret held when
                      davit last deleted it.
                    type: string
                  time:
                    description: When it happened.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              missingSince:
                description: Since when davit has asked for a child that has not appeared.
                format: date-time
                type: string
              notCarried:
                description: Values that differ from the spec. davit does not change
                  them, because someone else wrote them.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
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
              publicKey:
                description: The deploy key's public half, to register with the Git
                  host.
                type: string
              redisImage:
                description: The image that redis should run.
                type: string
              released:
                description: The objects that davit has handed over to Git or to the
                  operator. They are not deleted with this resource.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              restored:
                description: What restoreFrom brought back.
                properties:
                  alreadyRestored:
                    description: Set if this is the result of an earlier restore with
                      the same name and spec, so nothing was done now.
                    type: boolean
                  backup:
                    description: The backup that was chosen.
                    type: string
                  changes:
                    description: The first 50 objects that a dry run would change.
                      Its log has all.
                    items:
                      description: RestoreChange is what a restore would do to one
                        object.
                      properties:
                        action:
                          description: create, update or prune.
                          type: string
                        fields:
                          description: The first 10 fields that an update would change.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        object:
                          description: The object, such as "Application argocd/shop".
                          type: string
                      required:
                      - action
                      - object
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  created:
                    description: Objects that were missing.
                    format: int32
                    type: integer
                  notes:
                    description: What the run skipped, and what is left for you to
                      do.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  pruned:
                    description: Objects that prune deleted.
                    format: int32
                    type: integer
                  rejected:
                    description: Objects that the API server refused.
                    format: int32
                    type: integer
                  time:
                    description: When the run finished.
                    format: date-time
                    type: string
                  unchanged:
                    description: Objects that were as in the backup.
                    format: int32
                    type: integer
                  updated:
                    description: Objects that differed from the backup.
                    format: int32
                    type: integer
                  verified:
                    description: Whether the backup was checked against its manifest.
                      Backups of argocd-operator have no manifest.
                    type: boolean
                required:
                - backup
                - created
                - pruned
                - time
                - unchanged
                - updated
                - verified
                type: object
              revision:
                description: The commit that the root Application was last compared
                  with.
                type: string
              runs:
                description: The latest Job of each task.
                properties:
                  crds:
                    description: The Job that ensures the namespace and the CRDs.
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
                  follow:
                    description: The Job that follows the root Application until it
                      is synced.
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
                  recovered:
                    description: The Job that follows the restored Applications until
                      they are back.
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
                    description: The Job that hands objects over to Git or to the
                      operator.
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
                  restore:
                    description: The Job that restores the backup of restoreFrom.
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
                  retire:
                    description: The Job that deletes davit's Argo CD in favour of
                      the operator's.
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
                  seed:
                    description: The Job that creates settings, keys, projects and
                      the root Application.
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
                  takeover:
                    description: The Job that follows the Application which takes
                      Argo CD over, until it is synced.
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
