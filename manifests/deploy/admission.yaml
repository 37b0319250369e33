# Metacontroller creates children with its own rights, so these policies ask
# the author of a parent for the rights that the parent amounts to. Writes of
# status, finalizers and other metadata pass.
#
# Keep them for as long as the CRDs exist: a parent that is admitted while
# davit is away runs when davit returns.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-namespaced-kinds
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["*"]
        scope: Namespaced
  matchConditions:
    - name: asks-for-work
      expression: >-
        oldObject == null ||
        object.?spec.orValue({}) != oldObject.?spec.orValue({}) ||
        object.metadata.?annotations[?'davit.dev/run'].orValue('') !=
        oldObject.metadata.?annotations[?'davit.dev/run'].orValue('')
  validations:
    - expression: authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        request.resource.resource + '.davit.dev run pods, so you need the right to create pods in namespace ' + request.namespace
    - expression: authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: >-
        request.resource.resource + '.davit.dev can read any Secret beside them, so you need the right to get secrets in namespace ' + request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-namespaced-kinds
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-namespaced-kinds
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-cluster-kinds
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["*"]
        scope: Cluster
  matchConditions:
    - name: asks-for-work
      expression: >-
        oldObject == null ||
        object.?spec.orValue({}) != oldObject.?spec.orValue({}) ||
        object.metadata.?annotations[?'davit.dev/run'].orValue('') !=
        oldObject.metadata.?annotations[?'davit.dev/run'].orValue('')
  validations:
    - expression: >-
        authorizer.group('rbac.authorization.k8s.io').resource('clusterroles').check('escalate').allowed() &&
        authorizer.group('rbac.authorization.k8s.io').resource('clusterroles').check('bind').allowed()
      reason: Forbidden
      messageExpression: >-
        request.resource.resource + '.davit.dev grant rights in the whole cluster, so you need the rights to escalate and bind clusterroles'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-cluster-kinds
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-cluster-kinds
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-extra-rules
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rolloutmanagers]
        scope: Namespaced
  matchConditions:
    - name: asks-for-work
      expression: >-
        oldObject == null ||
        object.?spec.orValue({}) != oldObject.?spec.orValue({}) ||
        object.metadata.?annotations[?'davit.dev/run'].orValue('') !=
        oldObject.metadata.?annotations[?'davit.dev/run'].orValue('')
    - name: has-extra-rules
      expression: size(object.?spec.?extraRules.orValue([])) > 0
  validations:
    # Also when another field changes: image and plugins decide what code holds these rights.
    - expression: >-
        authorizer.group('rbac.authorization.k8s.io').resource('roles').namespace(request.namespace).check('escalate').allowed() &&
        authorizer.group('rbac.authorization.k8s.io').resource('roles').namespace(request.namespace).check('bind').allowed()
      reason: Forbidden
      messageExpression: >-
        'spec.extraRules can grant any right, so you need the rights to escalate and bind roles in namespace ' + request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-extra-rules
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-extra-rules
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-bucket-access
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [buckets]
        scope: Namespaced
  matchConditions:
    - name: asks-for-work
      expression: >-
        oldObject == null ||
        object.?spec.orValue({}) != oldObject.?spec.orValue({}) ||
        object.metadata.?annotations[?'davit.dev/run'].orValue('') !=
        oldObject.metadata.?annotations[?'davit.dev/run'].orValue('')
    # The worker keeps its rights until removed entries are revoked, and image decides what code holds them.
    - name: has-access
      expression: >-
        size(object.?spec.?access.orValue([])) > 0 ||
        (oldObject != null && size(oldObject.?spec.?access.orValue([])) + size(oldObject.?status.?access.orValue([])) > 0)
  validations:
    - expression: authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'spec.access writes Secrets, so you need the right to create secrets in namespace ' + request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-bucket-access
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-bucket-access
  validationActions: [Deny]
---
# No Job can start in a namespace that is being deleted, so the keys of its Buckets would stay valid.
# The spec counts too, since a Job issues keys before status shows them. Those of a class are revoked from davit's namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-bucket-keys
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  # With Fail, no namespace could be deleted once the CRD of Bucket is gone.
  failurePolicy: Ignore
  paramKind: {apiVersion: davit.dev/v1alpha1, kind: Bucket}
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces]
  matchConditions:
    - name: not-decided-yet
      expression: >-
        !has(oldObject.metadata.deletionTimestamp) &&
        oldObject.metadata.?annotations[?'davit.dev/allow-deletion'].orValue('') != 'true'
  validations:
    - expression: >-
        has(params.spec.className) ||
        size(params.spec.?access.orValue([])) + size(params.?status.?access.orValue([])) == 0 &&
        !('access' in params.?status.?record.?applied.orValue([])) ||
        params.?status.?deletion.?revocation.?result.orValue('') == 'Succeeded'
      reason: Forbidden
      messageExpression: >-
        'any keys of Bucket ' + params.metadata.name + ' would stay valid, since no Job can revoke them in a namespace that is being deleted. ' +
        'First run: kubectl -n ' + params.metadata.namespace + ' delete buckets.davit.dev/' + params.metadata.name +
        '. To leave the keys valid, give the namespace the annotation davit.dev/allow-deletion=true'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-bucket-keys
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-bucket-keys
  # Each Bucket in the namespace that is to be deleted.
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
---
# Under server-side apply, Metacontroller patches whatever holds a child's name and
# makes itself its owner. This policy refuses that, unless the object is labelled for adoption.
# An adoption names no field manager, and an apply does. An apply from a stale cache must
# not give an orphan its owner back, since workers tell --cascade=orphan by the missing owner.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-ownership
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: controller-uid, operator: Exists}]
    resourceRules:
      - apiGroups: ["", apps, batch, networking.k8s.io, policy, rbac.authorization.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources:
          - clusterrolebindings
          - clusterroles
          - configmaps
          - cronjobs
          - deployments
          - jobs
          - networkpolicies
          - poddisruptionbudgets
          - rolebindings
          - roles
          - serviceaccounts
          - services
          - statefulsets
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [bucketbindings]
  validations:
    - expression: >-
        object.metadata.?ownerReferences.orValue([]).all(owner,
        !owner.apiVersion.startsWith('davit.dev/') ||
        oldObject.metadata.?ownerReferences.orValue([]).exists(before, before.uid == owner.uid) ||
        oldObject.metadata.?labels[?'controller-uid'].orValue('') == owner.uid && !has(request.options.fieldManager))
      reason: Forbidden
      message: >-
        this object is not davit's, and is left alone; to have it adopted, give it the label controller-uid with the UID of davit's resource
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-ownership
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-ownership
  validationActions: [Deny]
---
# If Argo CD deleted its own bootstrap, nothing would be left to sync the commit that brings it back.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: davit-bootstrap-deletion
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [davit.dev]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [argocdbootstraps]
        scope: Cluster
  validations:
    - expression: >-
        !request.userInfo.username.startsWith('system:serviceaccount:' + oldObject.spec[?'namespace'].orValue('argocd') + ':') ||
        oldObject.metadata.?annotations[?'davit.dev/allow-deletion'].orValue('') == 'true'
      reason: Forbidden
      message: >-
        Argo CD may not delete the bootstrap that runs it. Put the bootstrap back into Git. To remove Argo CD on purpose,
        delete the bootstrap with kubectl, or first give it the annotation davit.dev/allow-deletion=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: davit-bootstrap-deletion
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
spec:
  policyName: davit-bootstrap-deletion
  validationActions: [Deny]
---
# It grants nothing. It owns the policy davit-removal, which keeps davit's CRDs and this ClusterRole from being
# deleted. Metacontroller creates that policy, since `kubectl delete -f` would delete one that stood in this file.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: davit-removal
  labels:
    app.kubernetes.io/component: admission
    app.kubernetes.io/part-of: davit
    davit.dev/guard: davit-removal
