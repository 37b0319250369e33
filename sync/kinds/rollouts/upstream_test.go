package rollouts

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

func downloadOf(w *synctest.World) *crds.Download {
	var input crds.Input
	template := synctest.As[batchv1.Job](w.T, w.One("Job")).Spec.Template
	require.NoError(w.T, json.Unmarshal([]byte(template.Annotations[task.InputAnnotation]), &input))
	return input.Download
}

func TestWhereTheCRDsComeFrom(t *testing.T) {
	const file = "/manifests/crds/rollout-crd.yaml"
	for _, c := range []struct {
		spec, mirror, url, impossible string
		known                         bool
	}{
		{spec: `{version: v1.9.1}`, url: "https://raw.githubusercontent.com/argoproj/argo-rollouts/v1.9.1" + file, known: true},
		{spec: `{version: v1.8.3-fips}`, mirror: "http://mirror/git/", url: "http://mirror/git/argoproj/argo-rollouts/v1.8.3" + file, known: true},
		{spec: `{version: v9.0.0}`, mirror: "http://mirror", url: "http://mirror/argoproj/argo-rollouts/v9.0.0" + file},
		{spec: `{}`, mirror: "off", impossible: "the download is turned off"},
		{spec: `{version: latest}`, impossible: "latest names no release of Argo Rollouts"},
	} {
		w := clusterWorld(t, c.spec)
		w.Settings.CRDMirror = c.mirror
		w.Settle()
		download := downloadOf(w)
		require.Len(t, download.Files, 5)
		assert.Equal(t, c.url, download.Files[4].URL)
		assert.Equal(t, c.known, download.Files[4].SHA256 != "", c.spec)
		assert.Regexp(t, "^"+c.impossible+"(,|$)", download.Impossible)
	}
}

func TestWithoutItsCRDsNoVersionStarts(t *testing.T) {
	w := clusterWorld(t, `{version: v9.0.0}`)
	w.Settle()
	w.Finish(w.One("Job"), crds.Unavailable.Code)
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonCRDsUnavailable, answer.Reason())
	assert.True(t, answer.Stalled())
	assert.Empty(t, synctest.OfKind(w.Children, "Deployment"))

	w = ready(clusterWorld(t, `{version: v1.9.1}`))
	w.Now = w.Now.Add(time.Hour)
	w.SetSpec("v9.0.0", "version")
	w.Settle()
	assert.Equal(t, "v1.9.1", downloadOf(w).Running)
	w.Finish(w.One("Job"), crds.Unavailable.Code)
	assert.Equal(t, v1alpha1.ReasonCRDsUnavailable, w.Settle().Reason())
	assert.Contains(t, containerOf(w).Image, "v1.9.1")
}

func TestOnlyANewVersionDownloadsAgain(t *testing.T) {
	w := ready(clusterWorld(t, `{version: v1.9.1}`))
	w.Now, w.Settings.CRDMirror = w.Now.Add(time.Hour), "http://mirror"
	w.Settle()
	assert.Empty(t, w.Unfinished())

	w.SetSpec("v1.9.0", "version")
	w.Settle()
	assert.Equal(t, "v1.9.0", downloadOf(w).Version)
	assert.Contains(t, containerOf(w).Image, "v1.9.1", "the CRDs go first")
	assert.Contains(t, containerOf(ready(w)).Image, "v1.9.0")
}

func report(w *synctest.World, origin v1alpha1.CRDOrigin, notDownloaded string) {
	report := crds.Report{Job: "job", NotDownloaded: notDownloaded, CRDs: []v1alpha1.CRDStatus{{Name: "rollouts.argoproj.io", Origin: origin}}}
	w.Set(w.One("ConfigMap"), string(synctest.As[json.RawMessage](w.T, report)), "data", task.ReportKey)
}

func TestStatusSaysWhatWasNotDownloaded(t *testing.T) {
	for origin, says := range map[v1alpha1.CRDOrigin]string{v1alpha1.CRDFromSource: `stay as they are, since it is off\.$`, v1alpha1.CRDForeign: `cluster\.$`} {
		w := ready(clusterWorld(t, `{}`))
		report(w, origin, "it is off")
		assert.Regexp(t, says, w.Ask().Message())
	}
}

func TestStandInsAreReplacedBeforeAManagerIsReady(t *testing.T) {
	w := ready(clusterWorld(t, `{}`))
	report(w, v1alpha1.CRDPlaceholder, "it is off")
	w.Now = w.Now.Add(time.Hour)
	answer := w.Settle()
	assert.NotEqual(t, v1alpha1.ReasonReady, answer.Reason())
	assert.EqualValues(t, v1alpha1.ReasonStandInCRDs, answer.Condition(v1alpha1.ConditionValidated).Reason)
	require.Len(t, w.Unfinished(), 1)

	report(w, v1alpha1.CRDFromSource, "")
	assert.EqualValues(t, v1alpha1.ReasonRealCRDs, ready(w).Ask().Condition(v1alpha1.ConditionValidated).Reason)
}

func TestARolloutManagerLooksForCRDsThatNobodyVouchesFor(t *testing.T) {
	w := ready(managerWorld(t, `{}`))
	assert.Empty(t, synctest.OfKind(w.Children, "Job"))

	vouched := w.Related
	w.Related = nil
	assert.Empty(t, synctest.OfKind(w.Settle().Children, "Job"), "Metacontroller does not have the rule yet")
	w.Related = []*synctest.Object{synctest.Parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: other}}`)}
	w.Settle()
	w.Finish(w.One("Job"), CRDsMissing.Code)
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonCRDsUnavailable, answer.Reason())
	assert.Contains(t, answer.Message(), "davit crds ensure rollouts")

	w.Now = w.Now.Add(time.Minute)
	ready(w)

	w.Related = vouched
	assert.ElementsMatch(t, defaultChildren, keysOf(ready(w).Children))
}

func TestANewDefaultUpgradesNoController(t *testing.T) {
	w, released := ready(managerWorld(t, `{}`)), upstream.Rollouts
	t.Cleanup(func() { upstream.Rollouts = released })
	upstream.Rollouts.Image, upstream.Rollouts.Former = "quay.io/argoproj/argo-rollouts:v2.0.0", []string{released.Image}
	delete(w.Parent.Object, "status")
	w.Settle()
	assert.Equal(t, released.Image, containerOf(w).Image)
	assert.Equal(t, upstream.Rollouts.Image, containerOf(ready(managerWorld(t, `{}`))).Image)
}
