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
	for _, c := range []struct{ spec, mirror, url, impossible string }{
		{spec: `{}`, url: "https://raw.githubusercontent.com/argoproj/argo-rollouts/v1.9.1/manifests/crds/rollout-crd.yaml"},
		{spec: `{version: v1.8.3}`, mirror: "http://mirror/git/", url: "http://mirror/git/argoproj/argo-rollouts/v1.8.3/manifests/crds/rollout-crd.yaml"},
		{spec: `{}`, mirror: "off", impossible: "the download is turned off"},
		{spec: `{version: v9.0.0}`, impossible: "davit knows no checksums for Argo Rollouts v9.0.0"},
	} {
		w := clusterWorld(t, c.spec)
		w.Settings.CRDMirror = c.mirror
		w.Settle()
		download, url := downloadOf(w), ""
		for _, file := range download.Files {
			url = file.URL
		}
		assert.Equal(t, c.url, url)
		assert.Equal(t, c.impossible, download.Impossible)
	}
	assert.Nil(t, downloadOf(ready(clusterWorld(t, `{crds: [{inline: "a: b"}]}`))))
}

func TestOnlyANewVersionDownloadsAgain(t *testing.T) {
	w := ready(clusterWorld(t, `{}`))
	w.Now, w.Settings.CRDMirror = w.Now.Add(time.Hour), "http://mirror"
	w.Settle()
	assert.Empty(t, w.Unfinished())

	w.SetSpec("v1.9.0", "version")
	w.Settle()
	assert.Equal(t, "v1.9.0", downloadOf(w).Version)
	assert.Contains(t, containerOf(w).Image, "v1.9.1", "the CRDs go first")
	assert.Contains(t, containerOf(ready(w)).Image, "v1.9.0")
}

func TestStatusSaysWhatIsNotValidated(t *testing.T) {
	for _, c := range []struct {
		origin                      v1alpha1.CRDOrigin
		notDownloaded, status, says string
	}{
		{v1alpha1.CRDPlaceholder, "it is off", "False", `placeholders that validate nothing.*rollouts.argoproj.io.*it is off.*davit run clusterrolloutmanagers.davit.dev/cluster`},
		{v1alpha1.CRDFromSource, "it is off", "True", `may be those of another version.*it is off`},
		{v1alpha1.CRDForeign, "it is off", "True", `for the whole cluster\.$`},
		{v1alpha1.CRDFromSource, "", "True", `for the whole cluster\.$`},
	} {
		w := ready(clusterWorld(t, `{}`))
		report := crds.Report{Job: "job", NotDownloaded: c.notDownloaded, CRDs: []v1alpha1.CRDStatus{{Name: "rollouts.argoproj.io", Origin: c.origin}}}
		w.Set(w.One("ConfigMap"), string(synctest.As[json.RawMessage](t, report)), "data", task.ReportKey)
		answer := w.Ask()
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
		assert.Regexp(t, c.says, answer.Message())
		assert.EqualValues(t, c.status, answer.Condition(v1alpha1.ConditionValidated).Status)
	}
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
