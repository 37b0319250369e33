package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
)

func TestARecordIsWrittenOnlyWhenItChanges(t *testing.T) {
	server := argocdtest.Start(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: record}, data: {count: "{", other: stays}}`)
	client, err := kube.Connect()
	require.NoError(t, err)
	record := kube.Record[int]{Client: client, Namespace: "argocd", Name: "record", Entry: "count"}
	_, err = record.Read(t.Context())
	require.ErrorIs(t, err, kube.ErrDamaged)

	for range 2 {
		require.NoError(t, record.Update(t.Context(), func(count *int) { *count = 7 }))
	}
	assert.Equal(t, []string{"PUT argocd/configmaps/record"}, server.Writes())
	assert.Contains(t, server.Object("argocd/configmaps/record"), `"apiVersion":"v1","data":{"count":"7","other":"stays"}`)
}
