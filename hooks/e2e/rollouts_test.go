//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

var rolloutsChildren = []string{
	"serviceaccounts/argo-rollouts", "roles.rbac.authorization.k8s.io/argo-rollouts", "rolebindings.rbac.authorization.k8s.io/argo-rollouts",
	"services/argo-rollouts-metrics", rolloutsDeployment,
}

func TestRolloutManagerLife(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace, elsewhere := kubetest.Namespace(t), kubetest.Namespace(t)
	kubetest.Apply(t, elsewhere, rolloutsCanary("one"))
	kubetest.Apply(t, namespace, `{apiVersion: davit.dev/v1alpha1, kind: RolloutManager, metadata: {name: main}}`)
	kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonReady)
	assert.Equal(t, v1alpha1.RolloutsAvailable, kubetest.Get[v1alpha1.RolloutManager](t, namespace, rolloutsManager).Status.Phase)
	kubetest.RequireQuiet(t, namespace, rolloutsManager)

	rolloutsPromote(t, namespace, namespace)
	assert.Empty(t, kubetest.Get[rolloutsState](t, elsewhere, "rollouts.argoproj.io/app").Status, "a Rollout of another namespace")
	assert.Empty(t, kubetest.List[corev1.Secret](t, namespace, "secrets", ""))

	t.Run("hand edits are reverted", func(t *testing.T) {
		type object struct{ Spec, Rules, Subjects any }
		for ref, patch := range map[string]string{
			rolloutsChildren[1]: `[{"op":"add","path":"/rules/-","value":{"apiGroups":[""],"resources":["pods/exec"],"verbs":["create"]}}]`,
			rolloutsChildren[2]: `[{"op":"replace","path":"/subjects/0/name","value":"default"}]`,
			rolloutsChildren[3]: `[{"op":"replace","path":"/spec/ports/0/targetPort","value":1}]`,
			rolloutsDeployment: `[{"op":"replace","path":"/spec/replicas","value":0},
				{"op":"replace","path":"/spec/template/spec/containers/0/args","value":["--version"]},
				{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"other"},
				{"op":"replace","path":"/spec/template/spec/serviceAccountName","value":"default"},
				{"op":"remove","path":"/spec/template/spec/containers/0/resources"},
				{"op":"remove","path":"/spec/template/spec/nodeSelector"},
				{"op":"replace","path":"/spec/strategy","value":{"type":"Recreate"}}]`,
		} {
			before := kubetest.Get[object](t, namespace, ref)
			kubetest.Kubectl(t, "patch", "-n", namespace, ref, "--type=json", "-p", patch)
			kubetest.Eventually(t, func() error {
				if now, err := kubetest.Find[object](namespace, ref); !equality.Semantic.DeepEqual(before, now) {
					return cmp.Or(err, fmt.Errorf("%s is %v", ref, now))
				}
				return nil
			})
		}
	})

	t.Run("deleted children return", func(t *testing.T) {
		for _, ref := range rolloutsChildren {
			kubetest.Kubectl(t, "delete", "-n", namespace, ref, "--wait=false")
			kubetest.Eventually(t, func() error {
				_, err := kubetest.Find[metav1.PartialObjectMetadata](namespace, ref)
				return err
			})
		}
		kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonReady)
	})

	kubetest.Kubectl(t, "delete", "-n", namespace, rolloutsManager)
	for _, ref := range rolloutsChildren {
		kubetest.AwaitGone(t, namespace, ref)
	}
	assert.Equal(t, "Healthy", kubetest.Get[rolloutsState](t, namespace, "rollouts.argoproj.io/app").Status.Phase)
}

func TestRolloutManagerFieldsComeAndGo(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace := kubetest.Namespace(t)
	const fields = `extraCommandArgs: [--loglevel, debug, --metricsPort=9090], networkPolicy: {},
  nodePlacement: {tolerations: [{key: spot, operator: Exists}]}, controllerResources: {requests: {cpu: "0.02"}, limits: {memory: 1024Mi}},
  additionalMetadata: {labels: {team: a}, annotations: {note: b}},
  extraRules: [{apiGroups: [route.openshift.io], resources: [routes], verbs: [get]}],
  plugins: {trafficManagement: [{name: example/router, location: "file:///bin/rollouts-controller"}]}`
	rolloutsReach(t, namespace, `{env: [{name: URL, value: x}, {name: EMPTY, value: ""}], `+fields+`}`)
	assert.Contains(t, rolloutsLogs(t, namespace), "/home/argo-rollouts/plugin-bin/example/router")
	kubetest.Kubectl(t, "label", "-n", namespace, rolloutsDeployment, "by=hand")

	deployment := rolloutsReach(t, namespace, `{env: [{name: HOST, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: URL, value: "https://$(HOST)"}], `+fields+`}`)
	env := deployment.Spec.Template.Spec.Containers[0].Env
	position := func(name string) int {
		return slices.IndexFunc(env, func(e corev1.EnvVar) bool { return e.Name == name })
	}
	assert.Less(t, position("HOST"), position("URL"))
	assert.NotEqual(t, -1, position("HOST"))
	assert.Len(t, kubetest.List[appsv1.ReplicaSet](t, namespace, "replicasets.apps", ""), 2, "no pod ran with a half-made template")
	kubetest.RequireQuiet(t, namespace, rolloutsManager)

	rolloutsApply(t, namespace, "main", `{extraCommandArgs: [-n, other]}`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonInvalidSpec), "spec.extraCommandArgs[0]")
	kubetest.RequireQuiet(t, namespace, rolloutsManager)
	assert.Equal(t, deployment.Spec, kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment).Spec)

	deployment = rolloutsReach(t, namespace, `{}`)
	template := deployment.Spec.Template
	container := template.Spec.Containers[0]
	assert.Equal(t, []string{"--namespaced"}, container.Args)
	assert.Empty(t, container.Env)
	assert.Len(t, container.Ports, 2)
	assert.NotContains(t, container.Resources.Limits, corev1.ResourceMemory)
	assert.Empty(t, template.Spec.Tolerations)
	assert.Empty(t, template.Annotations)
	assert.NotContains(t, template.Labels, "team")
	assert.NotContains(t, deployment.Labels, "team")
	assert.Equal(t, "hand", deployment.Labels["by"])
	kubetest.AwaitGone(t, namespace, "configmaps/argo-rollouts-config")
	kubetest.AwaitGone(t, namespace, "networkpolicies.networking.k8s.io/argo-rollouts-network-policy")
}

func TestRolloutManagerHA(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace := kubetest.Namespace(t)
	require.EqualValues(t, 2, rolloutsReach(t, namespace, `{ha: {enabled: true}}`).Status.AvailableReplicas)
	kubetest.RequireQuiet(t, namespace, rolloutsManager)
	leaderOtherThan := func(old string) (pod string) {
		kubetest.Eventually(t, func() error {
			lease, err := kubetest.Find[coordinationv1.Lease](namespace, "leases.coordination.k8s.io/argo-rollouts-controller-lock")
			if err != nil {
				return err
			}
			if pod, _, _ = strings.Cut(*cmp.Or(lease.Spec.HolderIdentity, &old), "_"); pod == old {
				return errors.New("no new leader")
			}
			return nil
		})
		return pod
	}
	leader := leaderOtherThan("")
	kubetest.Kubectl(t, "delete", "pod", "-n", namespace, leader)
	leaderOtherThan(leader)
	rolloutsPromote(t, namespace, namespace)

	require.EqualValues(t, 2, rolloutsReach(t, namespace, `{ha: {enabled: true}, extraCommandArgs: [--loglevel=warn]}`).Status.UpdatedReplicas)
	assert.Empty(t, rolloutsReach(t, namespace, `{}`).Spec.Template.Spec.Affinity)
	kubetest.AwaitGone(t, namespace, "poddisruptionbudgets.policy/argo-rollouts")
}

func TestRolloutManagerConflicts(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace := kubetest.Namespace(t)
	kubetest.Apply(t, namespace, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argo-rollouts}, spec: {replicas: 0,
  selector: {matchLabels: {app: theirs}}, template: {metadata: {labels: {app: theirs}}, spec: {containers: [{name: theirs, image: theirs}]}}}}`)
	rolloutsApply(t, namespace, "main", `{}`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonConflict), "controller-uid=")
	kubetest.RequireQuiet(t, namespace, rolloutsManager)
	foreign := kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment)
	assert.Empty(t, foreign.OwnerReferences)
	assert.EqualValues(t, 1, foreign.Generation)
	kubetest.Kubectl(t, "create", "serviceaccount", "-n", namespace, "argo-rollouts")
	kubetest.Kubectl(t, "delete", "-n", namespace, rolloutsDeployment)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonChildMissing), "ServiceAccount "+namespace+"/argo-rollouts")
	assert.Empty(t, kubetest.List[appsv1.Deployment](t, namespace, "deployments.apps", ""), "no pod runs as someone else's account")
	rolloutsReach(t, namespace, `{pod: {serviceAccountName: argo-rollouts}}`)
	assert.Empty(t, kubetest.Get[corev1.ServiceAccount](t, namespace, "serviceaccounts/argo-rollouts").OwnerReferences)

	const younger = "rolloutmanagers.davit.dev/another"
	before := kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment)
	rolloutsApply(t, namespace, "another", `{pod: {serviceAccountName: argo-rollouts}, extraCommandArgs: [--loglevel=warn]}`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, younger, v1alpha1.ReasonConflict), namespace+"/main")
	kubetest.RequireQuiet(t, namespace, younger)
	assert.Equal(t, before, kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment))
	kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonReady)

	kubetest.Kubectl(t, "delete", "-n", namespace, rolloutsManager)
	kubetest.AwaitReason(t, namespace, younger, v1alpha1.ReasonReady)
}

func TestRolloutManagersCreatedAtOnce(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace := kubetest.Namespace(t)
	var managers []string
	for _, name := range []string{"c", "b", "a"} {
		managers = append(managers, "apiVersion: davit.dev/v1alpha1\nkind: RolloutManager\nmetadata: {name: "+name+"}\n")
	}
	kubetest.Apply(t, namespace, strings.Join(managers, "---\n"))
	kubetest.Eventually(t, func() error {
		var phases []v1alpha1.RolloutsPhase
		for _, manager := range kubetest.List[v1alpha1.RolloutManager](t, namespace, "rolloutmanagers.davit.dev", "") {
			phases = append(phases, manager.Status.Phase)
		}
		if slices.Sort(phases); fmt.Sprint(phases) != "[Available Failure Failure]" {
			return fmt.Errorf("phases are %v", phases)
		}
		return nil
	})
	kubetest.RequireQuiet(t, namespace, "rolloutmanagers.davit.dev/a")
}

func TestClusterRolloutManagerLife(t *testing.T) {
	app := kubetest.Namespace(t)
	home := app + "-home"
	t.Cleanup(func() {
		kubetest.Kubectl(t, "delete", rolloutsCluster, "namespace/"+home, "--ignore-not-found", "--wait=false")
	})
	rolloutsApply(t, app, "main", `{}`)
	kubetest.AwaitReason(t, app, rolloutsManager, v1alpha1.ReasonReady)
	kubetest.Apply(t, "", `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster}, spec: {namespace: `+home+`}}`)
	assert.Contains(t, kubetest.AwaitReason(t, "", rolloutsCluster, v1alpha1.ReasonConflict), "RolloutManager e2e-")
	kubetest.Kubectl(t, "delete", "-n", app, rolloutsManager)
	kubetest.AwaitReason(t, "", rolloutsCluster, v1alpha1.ReasonReady)
	assert.Len(t, kubetest.Get[v1alpha1.ClusterRolloutManager](t, "", rolloutsCluster).Status.CRDs, 5)

	rolloutsApply(t, app, "main", `{}`)
	assert.Contains(t, kubetest.AwaitReason(t, app, rolloutsManager, v1alpha1.ReasonConflict), "ClusterRolloutManager cluster")
	kubetest.RequireQuiet(t, "", rolloutsCluster, home, app, "davit-system")
	rolloutsPromote(t, home, app)

	kubetest.Kubectl(t, "create", "rolebinding", "-n", app, "viewer", "--clusterrole=view", "--user=viewer")
	kubetest.Kubectl(t, "create", "rolebinding", "-n", app, "editor", "--clusterrole=edit", "--user=editor")
	kubetest.Kubectl(t, "get", "-n", app, "rollouts.argoproj.io/app", "--as=viewer")
	_, err := kubetest.Try("", "scale", "-n", app, "rollouts.argoproj.io/app", "--replicas=0", "--as=viewer")
	require.ErrorContains(t, err, "forbidden")
	kubetest.Kubectl(t, "scale", "-n", app, "rollouts.argoproj.io/app", "--replicas=0", "--as=editor")

	kubetest.Kubectl(t, "delete", rolloutsCluster)
	kubetest.AwaitGone(t, home, rolloutsDeployment)
	kubetest.AwaitGone(t, "", "clusterrolebindings.rbac.authorization.k8s.io/argo-rollouts")
	for _, suffix := range []string{"", "-aggregate-to-view", "-aggregate-to-edit", "-aggregate-to-admin"} {
		kubetest.AwaitGone(t, "", "clusterroles.rbac.authorization.k8s.io/argo-rollouts"+suffix)
	}
	assert.Nil(t, kubetest.Get[corev1.Namespace](t, "", "namespaces/"+home).DeletionTimestamp)
	kubetest.Get[rolloutsState](t, app, "rollouts.argoproj.io/app")
	kubetest.AwaitReason(t, app, rolloutsManager, v1alpha1.ReasonReady)

	t.Log("The manager that was refused gives way again.")
	kubetest.Apply(t, "", `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster}, spec: {namespace: `+home+`}}`)
	kubetest.AwaitReason(t, "", rolloutsCluster, v1alpha1.ReasonReady)
	kubetest.AwaitReason(t, app, rolloutsManager, v1alpha1.ReasonConflict)
	kubetest.AwaitGone(t, app, rolloutsDeployment)
	kubetest.Kubectl(t, "delete", "-n", app, rolloutsManager)
}
