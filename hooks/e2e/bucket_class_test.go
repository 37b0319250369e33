//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const classTeams = 10

// classCase is a BucketClass. It selects the namespaces that have its name in the label buckets.
type classCase struct {
	testing.TB
	name, endpoint string
}

// newClassCase must follow the start of its server, so that the server still runs when the Buckets are cleaned up.
func newClassCase(t testing.TB, endpoint, more string) classCase {
	c := classCase{t, "class-" + rand.String(6), endpoint}
	c.apply(more)
	t.Cleanup(func() {
		if !t.Failed() {
			kubetest.Kubectl(t, "delete", "--ignore-not-found", c.ref(), "--timeout="+kubetest.Patience.String())
			kubetest.Eventually(t, c.noBindings)
			kubetest.Kubectl(t, "-n", "davit-system", "delete", "--ignore-not-found", "secret", c.name)
		}
	})
	return c
}

func (c classCase) ref() string { return "bucketclasses.davit.dev/" + c.name }

func (c classCase) apply(more string) {
	kubetest.Apply(c, "davit-system", fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {accesskey: %s, secretkey: %s}}
---
{apiVersion: davit.dev/v1alpha1, kind: BucketClass, metadata: {name: %[1]s},
 spec: {endpoint: %[4]q, credentials: {secretRef: {name: %[1]s}}, namespaceSelector: {matchLabels: {buckets: %[1]s}}, %[5]s}}`,
		c.name, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey, c.endpoint, more))
}

func (c classCase) noBindings() error {
	for _, binding := range kubetest.List[v1alpha1.BucketBinding](c, "", "bucketbindings.davit.dev", "") {
		if binding.Spec.ClassName == c.name {
			return fmt.Errorf("BucketBinding %s is left", binding.Name)
		}
	}
	return nil
}

// classTeam is a namespace that the class selects, with a user of that name who has the role edit.
type classTeam struct {
	bucketCase
	class string
}

func (c classCase) team() classTeam {
	return c.teamIn(kubetest.Namespace(c.TB))
}

func (c classCase) teamIn(namespace string) classTeam {
	team := classTeam{bucketCase{TB: c.TB, namespace: namespace}, c.name}
	kubetest.Apply(c, team.namespace, fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {buckets: %s, pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: edit},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}, subjects: [{kind: User, name: %[1]s}]}`, team.namespace, c.name))
	return team
}

func (t classTeam) try(stdin string, args ...string) error {
	_, err := kubetest.Try(stdin, append([]string{"-n", t.namespace, "--as=" + t.namespace}, args...)...)
	return err
}

func (t classTeam) manifest(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: %s}, spec: {className: %s, %s}}`, name, t.class, spec)
}

func (t classTeam) order(spec string) {
	t.Helper()
	require.NoError(t, t.try(t.manifest("app", spec), "apply", "-f", "-"))
}

func (t classTeam) accessKey() string {
	return string(kubetest.Get[corev1.Secret](t, t.namespace, "secrets/app-app-keys").Data["AWS_ACCESS_KEY_ID"])
}

// asAdministrator runs mc in an application's pod, with the server's root credentials.
func (c bucketClient) asAdministrator(script string) (string, error) {
	return c.run(fmt.Sprintf(`MC_HOST_s3="http://%s:%s@${AWS_ENDPOINT_URL#http://}"; %s`, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey, script))
}

const readWrite = "access: [{name: app, role: ReadWrite}]"

// The servers take turns, since one class must be seen to cause no write.
func TestBucketClass(t *testing.T) {
	t.Run("MinIO", func(t *testing.T) {
		endpoint := kubetest.StartMinIO(t, kubetest.Namespace(t)).Endpoint()
		testBucketClass(t, newClassCase(t, endpoint, "defaults: {quota: 10Gi}, limits: {quota: 100Gi, bucketsPerNamespace: 1}"))

		t.Log("only the class can accept keys that could destroy versions")
		class := newClassCase(t, endpoint, "")
		team := class.team()
		team.order(readWrite + ", versioning: true")
		assert.Contains(t, team.await(v1alpha1.ReasonUnsupported), "allowUnconfinedKeys in the BucketClass")
		class.apply("allowUnconfinedKeys: true")
		team.await(v1alpha1.ReasonReady)

		t.Log("a class does not leave keys on an earlier server")
		application, moved := team.startClient("app", "app"), class
		moved.endpoint = kubetest.StartMinIO(t, kubetest.Namespace(t)).Endpoint()
		moved.apply("allowUnconfinedKeys: true")
		assert.Contains(t, team.await(v1alpha1.ReasonKeysOutOfReach), "BucketClass "+class.name)
		team.delete()
		binding := "bucketbindings.davit.dev/" + team.namespace + ".app"
		kubetest.AwaitMessage(t, "", binding, v1alpha1.ReasonKeysOutOfReach, v1alpha1.AllowDeletionAnnotation)
		require.NoError(t, application.roundTrip())
		kubetest.Kubectl(t, "patch", binding, "--type=merge", "-p", `{"spec":{"bucket":{"endpoint":"`+endpoint+`"}}}`)
		kubetest.AwaitGone(t, "", binding)
		require.NoError(t, application.isDead())
	})
	t.Run("SeaweedFS", func(t *testing.T) {
		endpoint := kubetest.StartSeaweedFS(t, kubetest.Namespace(t))
		testBucketClass(t, newClassCase(t, endpoint, "defaults: {versioning: true}, limits: {bucketsPerNamespace: 1}"))
	})
}

func testBucketClass(t *testing.T, class classCase) {
	var teams []classTeam
	for range classTeams {
		team := class.team()
		team.order(readWrite)
		teams = append(teams, team)
	}
	var applications []bucketClient
	for _, team := range teams {
		team.await(v1alpha1.ReasonReady)
		application := team.startClient("app", "app")
		require.NoError(t, application.roundTrip())
		applications = append(applications, application)
	}
	for i, application := range applications {
		application.requireRefused("mc cat s3/" + teams[(i+1)%classTeams].status().BucketName + "/reports/file")
	}
	first, witness := teams[0], applications[0]
	assert.Regexp(t, "^[-a-z0-9]+-"+first.namespace+"-app-[0-9a-f]{10}$", first.status().BucketName)
	witness.requireRefused("mc cp s3/" + teams[1].status().BucketName + "/reports/file $own/stolen")
	require.ErrorContains(t, first.try("", "-n", "davit-system", "get", "secret", class.name), "forbidden")
	assert.NotContains(t, first.kubectl("get", "secrets,configmaps,buckets.davit.dev", "-o", "go-template={{range .items}}{{.}}{{end}}"), kubetest.MinIOSecretKey)
	kubetest.RequireQuiet(t, first.namespace, bucketRef)
	kubetest.RequireQuiet(t, "", class.ref())

	t.Log("what a team may not order")
	require.ErrorContains(t, first.try(first.manifest("mine", "bucketName: theirs, adopt: true"), "create", "-f", "-"), "the class decides")
	require.NoError(t, first.try(first.manifest("second", ""), "create", "-f", "-"))
	kubetest.AwaitMessage(t, first.namespace, "buckets.davit.dev/second", v1alpha1.ReasonRefusedByClass, "allows a namespace 1 Buckets")
	first.kubectl("delete", "buckets.davit.dev/second")
	first.order(readWrite + ", anonymousAccess: download")
	assert.Contains(t, first.await(v1alpha1.ReasonRefusedByClass), "spec.anonymousAccess")
	first.order(readWrite)

	t.Log("a rotation, a Bucket that is created again, one that takes its data along, and a deleted namespace")
	teams[1].order("access: [{name: app, role: ReadWrite, revision: 1, overlap: 0s}]")
	teams[2].delete()
	teams[3].order(readWrite + ", deletionPolicy: Delete, verifyEvery: 1h")
	teams[3].await(v1alpha1.ReasonReady)
	gone, kept := teams[3].status().BucketName, teams[4].status().BucketName
	keys := kubetest.Get[corev1.Secret](t, teams[4].namespace, "secrets/app-app-keys").Data
	kubetest.Kubectl(t, "delete", "namespace", teams[3].namespace, teams[4].namespace, "--timeout="+kubetest.Patience.String())
	_, err := witness.run(fmt.Sprintf(`MC_HOST_s3="http://%s:%s@${AWS_ENDPOINT_URL#http://}"; mc ls s3/%s/`, keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], kept))
	require.Regexp(t, "(?i)access key id you provided does not exist", fmt.Sprint(err))
	out, err := witness.asAdministrator("mc cat s3/" + kept + "/reports/file; mc ls s3")
	require.NoError(t, err)
	assert.Regexp(t, "^data\n", out)
	assert.NotContains(t, out, gone)

	teams[1].await(v1alpha1.ReasonReady)
	require.NoError(t, applications[1].isDead())
	teams[2].awaitGone()
	require.NoError(t, applications[2].isDead())
	teams[2].order(readWrite)
	teams[2].await(v1alpha1.ReasonReady)
	_, err = teams[2].startClient("again", "app").run("mc cat $own/reports/file")
	require.NoError(t, err)

	t.Log("a later namespace of the same name gets the data only from the administrator")
	later := class.teamIn(teams[4].namespace)
	later.order(readWrite)
	_, consent, _ := strings.Cut(kubetest.AwaitMessage(t, later.namespace, bucketRef, v1alpha1.ReasonConflict, "to run: kubectl "), "to run: kubectl ")
	assert.Empty(t, later.kubectl("get", "secrets", "-o", "name"))
	require.ErrorContains(t, later.try("", strings.Fields(consent)[:4]...), "forbidden")
	kubetest.Kubectl(t, strings.Fields(consent)[:4]...)
	later.await(v1alpha1.ReasonReady)
	_, err = later.startClient("later", "app").run("mc cat $own/reports/file")
	require.NoError(t, err)

	t.Log("a refused Bucket whose binding is lost")
	refused := teams[5]
	refused.order(readWrite + ", anonymousAccess: download")
	refused.await(v1alpha1.ReasonRefusedByClass)
	kubetest.Kubectl(t, "delete", "bucketbindings.davit.dev/"+refused.namespace+".app")
	require.NoError(t, applications[5].roundTrip())
	refused.delete()
	refused.awaitGone()
	require.NoError(t, applications[5].isDead())

	t.Log("deleting the class, and with it every binding")
	key, binding := first.accessKey(), "bucketbindings.davit.dev/"+first.namespace+".app"
	before := kubetest.Get[metav1.PartialObjectMetadata](t, "", binding).UID
	kubetest.Kubectl(t, "delete", class.ref(), "--cascade=foreground", "--wait=false")
	kubetest.AwaitReason(t, "", class.ref(), v1alpha1.ReasonClassInUse)
	kubetest.Eventually(t, func() error {
		again, err := kubetest.Find[kubetest.Parent]("", binding)
		if err != nil || again.UID == before {
			return errors.Join(errors.New("the binding is not written again"), err)
		}
		return again.Shows(v1alpha1.ReasonReady)
	})
	first.await(v1alpha1.ReasonReady)
	assert.Equal(t, key, first.accessKey())
	require.NoError(t, witness.roundTrip())
}
