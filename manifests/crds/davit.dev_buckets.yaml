---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  labels:
    app.kubernetes.io/part-of: davit
  name: buckets.davit.dev
spec:
  group: davit.dev
  names:
    categories:
    - davit
    - davit-namespaced
    kind: Bucket
    listKind: BucketList
    plural: buckets
    shortNames:
    - dbk
    singular: bucket
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.bucketName
      name: Bucket
      type: string
    - jsonPath: .spec.endpoint
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.className
      name: Class
      priority: 1
      type: string
    - jsonPath: .spec.deletionPolicy
      name: Deletion
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Bucket makes sure that a bucket exists on an S3 server, and is
          configured.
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
            description: The bucket that should exist.
            properties:
              access:
                description: |-
                  The applications that get keys of their own, each in the Secret <name>-<entry>-keys.
                  The server must be MinIO, or have the IAM API.
                items:
                  description: BucketAccess is one application's keys. They work on
                    this bucket only.
                  properties:
                    name:
                      description: The application. Its keys are in the Secret <the
                        Bucket's name>-<this name>-keys.
                      maxLength: 32
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    overlap:
                      default: 1h
                      description: For how long keys go on working after a rotation
                        has replaced them. 0s revokes them at once.
                      maxLength: 18
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes and seconds,
                          such as 30m, 24h or 0s
                        rule: self.matches('^([0-9]{1,5}[hms]){1,3}$')
                    prefix:
                      description: Limits the keys to objects whose names begin with
                        this, such as reports/.
                      maxLength: 200
                      type: string
                      x-kubernetes-validations:
                      - message: must be the start of an object's name, such as reports/,
                          with no leading / and none of * ? $
                        rule: '!self.matches(''^/|[*?$]'')'
                    revision:
                      description: Change this number to rotate the keys. A changed
                        role or prefix rotates them too.
                      format: int32
                      minimum: 0
                      type: integer
                    role:
                      description: ReadOnly lists and reads objects. ReadWrite also
                        writes and deletes them.
                      enum:
                      - ReadOnly
                      - ReadWrite
                      type: string
                  required:
                  - name
                  - role
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              addressing:
                default: Auto
                description: |-
                  Whether the bucket's name goes into the URL's path or its host. Auto uses
                  the host for AWS, Google and Alibaba, and the path elsewhere.
                enum:
                - Auto
                - Path
                - VirtualHost
                type: string
              adopt:
                description: |-
                  Lets this resource change the settings of a bucket that it did not create, and issue
                  keys for it. Even with this set, only the Bucket that created a bucket can delete it.
                type: boolean
              allowUnconfinedKeys:
                description: |-
                  Issues keys even if the server cannot keep them to their role. MinIO cannot on a bucket with versions or
                  in a shared account, and SeaweedFS cannot before 4.32.
                type: boolean
              anonymousAccess:
                description: |-
                  What anyone may do without credentials: none, or download any object whose
                  name they know. It replaces the bucket's whole policy. If absent, only a policy that davit set is removed.
                enum:
                - none
                - download
                type: string
              bucketName:
                description: The bucket's name on the server; by default metadata.name.
                  It cannot be changed.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be 3 to 63 lower-case letters, digits, hyphens and
                    dots, with a letter or digit at each end and beside each dot
                  rule: self.matches('^[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]$') && !self.matches('[.][.]|[.]-|-[.]')
                - message: must not be an IP address, or have a prefix or suffix that
                    S3 reserves, such as xn-- or -s3alias
                  rule: '!self.matches(''^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$'')'
              caBundle:
                description: Certificate authorities to trust in addition to the public
                  ones.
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
              className:
                description: The BucketClass that provides the bucket, in place of
                  endpoint and credentials. It cannot be changed.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              cors:
                description: |-
                  Which web pages may use the bucket from a browser. The rules replace all on the
                  server, and an empty list clears them. If absent, only rules that davit set are removed.
                items:
                  description: BucketCORSRule lets pages of some origins send some
                    requests.
                  properties:
                    allowedHeaders:
                      description: The headers that they may send, or "*" for all.
                      items:
                        maxLength: 100
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    allowedMethods:
                      description: The methods that they may use.
                      items:
                        enum:
                        - GET
                        - HEAD
                        - PUT
                        - POST
                        - DELETE
                        type: string
                      maxItems: 5
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    allowedOrigins:
                      description: The origins, such as https://app.example.com, or
                        "*" for all.
                      items:
                        maxLength: 300
                        minLength: 1
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    exposeHeaders:
                      description: The response headers that they may read, such as
                        ETag.
                      items:
                        maxLength: 100
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    maxAgeSeconds:
                      description: For how long a browser may remember the rule.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - allowedMethods
                  - allowedOrigins
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              credentials:
                description: How to sign in to the server.
                properties:
                  accessKeyKey:
                    default: accesskey
                    description: The Secret's entry that holds the access key.
                    maxLength: 253
                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                    type: string
                  secretKeyKey:
                    default: secretkey
                    description: The Secret's entry that holds the secret key.
                    maxLength: 253
                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                    type: string
                  secretRef:
                    description: The Secret that holds the keys, in the Bucket's namespace.
                      For a BucketClass, it is in davit's.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  sessionTokenKey:
                    description: The Secret's entry that holds the session token of
                      temporary keys.
                    maxLength: 253
                    pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                    type: string
                  workloadIdentity:
                    description: |-
                      Signs in with the cloud identity of pod.serviceAccountName (IRSA or EKS Pod
                      Identity), in place of keys. The node's identity is never used.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: 'set exactly one of secretRef and workloadIdentity: true'
                  rule: has(self.secretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                - message: 'sessionTokenKey names an entry of a Secret: set secretRef,
                    or remove it'
                  rule: has(self.secretRef) || !has(self.sessionTokenKey)
              deletionPolicy:
                default: Retain
                description: |-
                  What deleting this resource does to the bucket. Retain keeps it, DeleteIfEmpty
                  deletes it if it holds nothing, and Delete deletes it with all its data. A
                  bucket that this resource did not create is always kept.
                enum:
                - Retain
                - DeleteIfEmpty
                - Delete
                type: string
              encryption:
                description: |-
                  How the server encrypts new objects whose writer asks for nothing else; {} clears
                  that. If absent, the server's setting is left alone.
                properties:
                  algorithm:
                    description: AES256 uses the server's own key, and aws:kms one
                      in its key service.
                    enum:
                    - AES256
                    - aws:kms
                    type: string
                  kmsKeyID:
                    description: The key in the key service; by default the server
                      chooses. MinIO needs it.
                    maxLength: 2048
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'kmsKeyID needs algorithm: aws:kms'
                  rule: '!has(self.kmsKeyID) || (has(self.algorithm) && self.algorithm
                    == ''aws:kms'')'
              endpoint:
                description: The S3 server, such as https://s3.example.com or http://minio.storage.svc:9000.
                maxLength: 300
                type: string
                x-kubernetes-validations:
                - message: must have the form http(s)://host[:port], such as http://minio.storage.svc:9000,
                    with no path and no credentials
                  rule: self.matches('^https?://([a-zA-Z0-9]([-a-zA-Z0-9._]*[a-zA-Z0-9.])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')
              image:
                description: The worker's image; by default davit's own.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: must be an image such as registry.example.com/team/name:v1,
                    with no scheme and no spaces
                  rule: self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$')
                    && !self.contains('://')
              imagePullPolicy:
                description: When to pull the worker's image; by default as davit's
                  own.
                enum:
                - Always
                - IfNotPresent
                - Never
                type: string
              lifecycle:
                description: |-
                  Rules that delete old data. They replace all rules on the server, and an
                  empty list clears them. If absent, only the rules that davit set are removed.
                items:
                  description: BucketLifecycleRule deletes old data under one prefix.
                  properties:
                    abortUploadsDays:
                      description: Aborts an upload that is still unfinished this
                        many days after it began.
                      format: int32
                      minimum: 1
                      type: integer
                    expireDays:
                      description: Deletes an object this many days after it was written.
                        With versioning, it becomes an old version.
                      format: int32
                      minimum: 1
                      type: integer
                    expireOldVersionsDays:
                      description: Deletes a version this many days after it was replaced
                        or deleted.
                      format: int32
                      minimum: 1
                      type: integer
                    prefix:
                      description: The rule covers objects whose names begin with
                        this; by default all.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set at least one of expireDays, expireOldVersionsDays
                      and abortUploadsDays
                    rule: has(self.expireDays) || has(self.expireOldVersionsDays)
                      || has(self.abortUploadsDays)
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              objectLock:
                description: |-
                  Lets objects be locked against deletion. It needs versioning and cannot be
                  undone. Some servers allow it only when the bucket is created.
                properties:
                  days:
                    description: For how many days a new object is locked.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  mode:
                    description: Governance lets users with a special right lift a
                      lock. Compliance lets nobody.
                    enum:
                    - Governance
                    - Compliance
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set both mode and days, or neither
                  rule: has(self.mode) == has(self.days)
              pod:
                description: Adjusts the worker's pod.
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
              policy:
                description: The bucket's policy, a JSON document; "" clears it. If
                  absent, only a policy that davit set is removed.
                maxLength: 20480
                type: string
                x-kubernetes-validations:
                - message: 'must be a JSON document such as {"Version": "2012-10-17",
                    "Statement": […]}, or empty'
                  rule: self.matches('(?s)^[[:space:]]*([{].*[}])?[[:space:]]*$')
              quota:
                description: |-
                  The most that the bucket may hold, such as 50Gi; "" lifts the limit. Only MinIO
                  has quotas. If absent, only a quota that davit set is lifted.
                maxLength: 20
                type: string
                x-kubernetes-validations:
                - message: must be a size such as 500Mi, 50Gi or 2T, or empty
                  rule: self.matches('^([0-9]{1,15}|[0-9]{1,6}([.][0-9]{1,3})?([KMGT]i|[kMGT]))?$')
              region:
                description: The region to create the bucket in; by default the server's
                  own.
                maxLength: 64
                pattern: ^[-_a-zA-Z0-9]*$
                type: string
              tags:
                additionalProperties:
                  description: BucketTagValue is the value of a tag.
                  maxLength: 256
                  pattern: ^[-a-zA-Z0-9+._:/@ =]*$
                  type: string
                description: |-
                  The bucket's tags. They replace those on the server, except for davit's
                  proof of ownership, and {} clears them. If absent, only the tags that davit set are removed.
                maxProperties: 49
                type: object
                x-kubernetes-validations:
                - message: 'a tag''s key must be 1 to 128 letters, digits, spaces
                    and + - . _ : / @ ='
                  rule: self.all(key, key.matches('^[-a-zA-Z0-9+._:/@ =]{1,128}$'))
                - message: 'keys that begin with davit.dev/ or aws: are reserved:
                    choose another key'
                  rule: self.all(key, !key.startsWith('davit.dev/') && !key.startsWith('aws:'))
              verifyEvery:
                description: |-
                  How often a CronJob repairs changed settings and a bucket that vanished, such
                  as 30m or 24h. Ready follows its latest run. By default there is none.
                maxLength: 18
                type: string
                x-kubernetes-validations:
                - message: must be at least a minute, in hours and minutes, such as
                    30m or 24h
                  rule: self.matches('^([0-9]{1,5}[hms]){1,3}$') && duration(self)
                    >= duration('1m')
              versioning:
                description: |-
                  Whether the server keeps old versions of objects. False suspends that and
                  keeps the versions that exist. If absent, the server's setting is left alone.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: 'objectLock needs versioning: set versioning to true'
              rule: '!has(self.objectLock) || (has(self.versioning) && self.versioning)'
            - message: 'set policy or anonymousAccess, not both: each is the bucket''s
                whole policy'
              rule: '!has(self.policy) || !has(self.anonymousAccess)'
            - fieldPath: .endpoint
              message: set it, or set className
              reason: FieldValueRequired
              rule: has(self.className) || has(self.endpoint)
            - fieldPath: .credentials
              message: set it, or set className
              reason: FieldValueRequired
              rule: has(self.className) || has(self.credentials)
            - message: 'with className, the class decides where the bucket is and
                how its Jobs run: remove endpoint, credentials, bucketName, region,
                caBundle, addressing, allowUnconfinedKeys, adopt, image, imagePullPolicy
                and pod'
              rule: '!has(self.className) || !(has(self.endpoint) || has(self.credentials)
                || has(self.bucketName) || has(self.region) || has(self.caBundle)
                || self.addressing != ''Auto'' || has(self.allowUnconfinedKeys) ||
                has(self.adopt) || has(self.image) || has(self.imagePullPolicy) ||
                has(self.pod))'
          status:
            default:
              observedGeneration: -1
            description: What davit last saw.
            properties:
              access:
                description: The keys of each entry of spec.access. A removed entry
                  stays until its keys are revoked.
                items:
                  description: BucketAccessStatus describes one application's keys.
                  properties:
                    issuedAt:
                      description: When the present keys were issued.
                      format: date-time
                      type: string
                    name:
                      description: The entry of spec.access.
                      type: string
                    oldKeysValidUntil:
                      description: When the keys that they replaced are revoked. Restart
                        the application before then.
                      format: date-time
                      type: string
                    secretName:
                      description: The Secret that holds the keys.
                      type: string
                  required:
                  - name
                  - secretName
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              bucketName:
                description: The bucket's name on the server.
                type: string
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
              deletion:
                description: How far deleting the bucket has come.
                properties:
                  cleanUpBy:
                    description: When davit gives up deleting the copy of the credentials.
                    format: date-time
                    type: string
                  cleanup:
                    description: The latest Job that tried to delete it.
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
                  giveUpAt:
                    description: When davit gives up and retains the bucket, unless
                      the Job that deletes it has started.
                    format: date-time
                    type: string
                  mayBeOrphaning:
                    description: Set if the bucket is kept because the deletion may
                      have been one with --cascade=orphan.
                    type: boolean
                  orphaning:
                    description: Set if the deletion is one with --cascade=orphan.
                    type: boolean
                  revocation:
                    description: The latest Job that tried to revoke them.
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
                  revokeBy:
                    description: When davit gives up revoking the keys of spec.access.
                    format: date-time
                    type: string
                  run:
                    description: The latest Job that tried to delete the bucket.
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
                  since:
                    description: When davit first saw that the bucket is to be deleted.
                    format: date-time
                    type: string
                required:
                - since
                type: object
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
              lastCheck:
                description: When a Job last found the bucket as the spec describes
                  it, or made it so.
                format: date-time
                type: string
              lastFailure:
                description: The latest verification that failed or was missed. It
                  stays after later ones succeed.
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
              lastLoss:
                description: The latest time that the bucket had vanished.
                properties:
                  seen:
                    description: Set once the annotation davit.dev/loss-seen has held
                      that time.
                    type: boolean
                  time:
                    description: When a Job found that.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              lastRepair:
                description: When a verification last had to put back a setting, keys
                  or the bucket itself.
                format: date-time
                type: string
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
              origin:
                description: Set if nothing shows that this resource created the bucket.
                  No deletionPolicy deletes it then.
                enum:
                - AnotherBucket
                - Unknown
                - ServerLacksTags
                type: string
              owner:
                description: The other Bucket that created or adopted the bucket,
                  as namespace/name or by its UID.
                type: string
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
              record:
                description: What this resource has done on the server, as its Jobs
                  have noted it.
                properties:
                  applied:
                    description: What davit has set, and takes back when it leaves
                      the spec, such as policy, tags/team or access.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  creating:
                    description: Set from before a Job creates the bucket until a
                      Job has seen whose it is.
                    type: boolean
                  earlierKeys:
                    description: Set if this resource has issued keys under a release
                      that did not mark them with their cluster.
                    type: boolean
                  earlierNamespace:
                    description: The UID that the namespace had before the cluster
                      was rebuilt. The keys of that time are this resource's too.
                    type: string
                  endpoint:
                    description: The server. At another one, the record starts afresh.
                    type: string
                  guest:
                    description: Set if the bucket is that of a Bucket of the same
                      name in another cluster, which has a name. Keys that name no
                      cluster are then that one's.
                    type: boolean
                  keys:
                    additionalProperties:
                      type: string
                    description: The access key ID of each pair of keys that is not
                      known to be revoked, by its name on the server.
                    type: object
                  keysOf:
                    description: The UID of the resource whose keys those are. It
                      is empty until the server has listed or issued one.
                    type: string
                  manages:
                    description: Set if this resource may change the bucket without
                      spec.adopt.
                    type: boolean
                  spare:
                    description: Set if the Secret <name>-bucket-spare holds a copy
                      of the credentials, for the deletion.
                    type: boolean
                  tag:
                    description: The Bucket that the bucket's tags named at the last
                      run. If they stop naming it, the bucket was lost.
                    type: string
                  tenant:
                    description: For a Bucket of a class, the UIDs of the cluster
                      and the namespace that the bucket was given to.
                    type: string
                type: object
              run:
                description: The latest Job that created or configured the bucket.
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
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name is not a valid S3 bucket name (3 to 63 characters,
            no IP address, no prefix or suffix that S3 reserves): set spec.bucketName'
          rule: has(self.spec.className) || has(self.spec.bucketName) || (size(self.metadata.name)
            >= 3 && size(self.metadata.name) <= 63 && !self.metadata.name.matches('^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$'))
        - message: 'spec.bucketName is immutable: create another Bucket for another
            name'
          rule: '(has(self.spec.bucketName) ? self.spec.bucketName : self.metadata.name)
            == (has(oldSelf.spec.bucketName) ? oldSelf.spec.bucketName : oldSelf.metadata.name)'
        - message: 'spec.objectLock cannot be undone: set it to {} to stop locking
            new objects'
          rule: has(self.spec.objectLock) || !has(oldSelf.spec.objectLock) || (has(oldSelf.status)
            && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c,
            c.reason == 'Unsupported'))
        - message: 'spec.className is immutable: create another Bucket for another
            class'
          rule: has(self.spec.className) == has(oldSelf.spec.className) && (!has(self.spec.className)
            || self.spec.className == oldSelf.spec.className)
    served: true
    storage: true
    subresources:
      status: {}
