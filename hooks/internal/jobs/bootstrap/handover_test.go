package bootstrap

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

var services = corev1.SchemeGroupVersion.WithResource("services")

// withChildren has a child that Git tracks, one that it does not, a stranger's object and a missing one.
func withChildren(t *testing.T) (*fakeCluster, bootstrap.PartsInput) {
	t.Helper()
	c, _ := seeded(t)
	for _, name := range []string{"tracked", "plain"} {
		c.add(services, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: argocd,
			labels: {controller-uid: parent, team: platform}, ownerReferences: [{uid: parent, controller: true}, {uid: other}]}}`, name))
	}
	c.set(services, "tracked", "argocd:/Service:argocd/tracked", "metadata", "annotations", bootstrap.TrackingAnnotation)
	c.add(services, `{apiVersion: v1, kind: Service, metadata: {name: foreign, namespace: argocd}}`)
	in := bootstrap.PartsInput{Owner: "parent", Namespace: "argocd"}
	for _, name := range []string{"tracked", "plain", "foreign", "missing"} {
		in.Children = append(in.Children, bootstrap.Child{Resource: "services", Kind: "Service", Name: name})
	}
	return c, in
}

func TestHandOverRecordsAndThenPatchesWhatGitTracks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := withChildren(t)
		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Equal(t, []string{"update configmaps/davit-bootstrap", "patch services/tracked"}, c.writes())
		assert.Equal(t, []string{"Service/tracked"}, c.record().HandedOver)

		released := c.get(services, "tracked")
		assert.Equal(t, map[string]string{"team": "platform"}, released.GetLabels())
		require.Len(t, released.GetOwnerReferences(), 1)
		assert.EqualValues(t, "other", released.GetOwnerReferences()[0].UID)

		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Empty(t, c.writes())
	})
}

func TestTheOperatorGetsEveryChild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := withChildren(t)
		c.addOperatorInstance()
		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Equal(t, []string{"Service/plain", "Service/tracked"}, c.record().HandedOver)
		assert.NotContains(t, c.get(services, "plain").GetLabels(), composite.OwnerLabel)

		in.Owner = "second"
		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Equal(t, []string{"Service/plain", "Service/tracked"}, c.record().HandedOver, "a later bootstrap knows them by their mark")
	})
}

func TestNothingIsHandedOverWithoutARecord(t *testing.T) {
	c, in := withChildren(t)
	c.refuse("update", "configmaps", errors.New("etcd is full"))
	require.ErrorContains(t, c.HandOver(t.Context(), in), "etcd is full")
	assert.Contains(t, c.get(services, "tracked").GetLabels(), composite.OwnerLabel)
}
