package jobs_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/task"
)

const (
	deleted      = `deletionTimestamp: "2026-01-01T00:00:00Z"`
	ownedWitness = "ownerReferences: [{apiVersion: davit.dev/v1alpha1, kind: Bucket, name: harbor, uid: first, controller: true}]"
)

// assigned is an API server with a Bucket, and a worker's invocation for it.
type assigned struct {
	*argocdtest.Server
	assignment task.Assignment
	verbs      string
	// deletes holds the name and the body of each DELETE.
	deletes []string
}

func newAssigned(t *testing.T, parent, witness string) *assigned {
	t.Helper()
	a := &assigned{Server: argocdtest.Start(t, ""), verbs: `"get","create"`}
	a.assignment.Parent = task.ParentRef{Resource: "buckets", Namespace: argocdtest.Namespace, Name: "harbor", UID: "first"}
	if parent != "" {
		a.putParent(parent)
	}
	a.Put("{apiVersion: v1, kind: ConfigMap, metadata: {name: witness, labels: {controller-uid: first}, " + witness + "}}")
	a.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == "/apis/davit.dev/v1alpha1":
			fmt.Fprintf(w, `{"resources":[{"name":"buckets","verbs":[%s]}]}`, a.verbs)
		case r.Method == http.MethodDelete:
			body, _ := io.ReadAll(r.Body)
			a.deletes = append(a.deletes, r.URL.Path+" "+string(body))
		default:
			return false
		}
		return true
	}
	return a
}

func (a *assigned) putParent(metadata string) {
	a.Put("{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: harbor, " + metadata + "}}")
}

func (a *assigned) run(ctx context.Context, work func(context.Context, run) error) error {
	invocation := a.Invocation(noInput)
	invocation.Assignment = &a.assignment
	return worker(work).Run(ctx, invocation, slog.New(slog.DiscardHandler))
}

func TestAWorkerAsksTheAPIServerBeforeItWorks(t *testing.T) {
	for name, c := range map[string]struct {
		parent, witness string
		deletion        bool
		refusal         string
	}{
		"a live parent":                  {"uid: first", ownedWitness, false, ""},
		"no parent":                      {"", "", false, "is gone"},
		"a restored parent":              {"uid: second", "", false, "davit adopt"},
		"a parent that is being deleted": {"uid: first, " + deleted, ownedWitness, false, "is being deleted"},
		"a deletion":                     {"uid: first, " + deleted, ownedWitness, true, ""},
		"a deletion that is over":        {"", "", true, "is gone"},
		"a deletion of a successor":      {"uid: second, " + deleted, ownedWitness, true, "created again"},
		"a deletion that nobody began":   {"uid: first", ownedWitness, true, "is not being deleted"},
		"a deletion that is orphaning":   {"uid: first, finalizers: [orphan], " + deleted, ownedWitness, true, "--cascade=orphan"},
		"a deletion that has orphaned":   {"uid: first, " + deleted, "", true, "--cascade=orphan"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAssigned(t, c.parent, c.witness)
			if c.deletion {
				a.assignment.Deletion = &task.Deletion{Witness: "witness"}
			}
			worked := false
			err := a.run(t.Context(), func(context.Context, run) error { worked = true; return nil })
			assert.Equal(t, c.refusal == "", worked)
			if c.refusal == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorContains(t, err, c.refusal)
			assert.Equal(t, task.ParentChanged, task.FailureOf(err))
			assert.Empty(t, append(a.Writes(), a.deletes...), "not even the report is written")
		})
	}
}

func TestAStepMayRunEvenIfTheDeletionOrphans(t *testing.T) {
	a := newAssigned(t, "uid: first, "+deleted, "")
	a.assignment.Deletion = &task.Deletion{Witness: "witness", EvenIfOrphaning: true}
	require.ErrorIs(t, a.run(t.Context(), func(context.Context, run) error { return assert.AnError }), assert.AnError)
}

func TestTheDeletionOfTheCRDKeepsEverything(t *testing.T) {
	a := newAssigned(t, "uid: first, "+deleted, ownedWitness)
	a.assignment.Deletion, a.verbs = &task.Deletion{Witness: "witness"}, `"get","delete"`
	err := a.run(t.Context(), func(context.Context, run) error { return assert.AnError })
	require.ErrorContains(t, err, "together with its CRD")
	require.Len(t, a.deletes, 1)
	assert.Contains(t, a.deletes[0], "/buckets/harbor ")
	assert.Contains(t, a.deletes[0], `"propagationPolicy":"Orphan"`)
}

func TestAStepOfADeletionStopsWhenThatTurnsIntoAnOrphaning(t *testing.T) {
	a := newAssigned(t, "uid: first, "+deleted, ownedWitness)
	a.assignment.Deletion = &task.Deletion{Witness: "witness"}
	err := a.run(t.Context(), func(ctx context.Context, _ run) error {
		a.putParent("uid: first, finalizers: [orphan], " + deleted)
		<-ctx.Done()
		return ctx.Err()
	})
	assert.Equal(t, task.ParentChanged, task.FailureOf(err))
}

func TestAWorkerDeletesItsBindingsHoweverItEnds(t *testing.T) {
	for name, c := range map[string]struct {
		parent  string
		result  error
		stopped bool
		// final is set if sync must not grant the rights again.
		final bool
	}{
		"it succeeds":        {parent: "uid: first", final: true},
		"it fails":           {parent: "uid: first", result: assert.AnError, final: true},
		"its pod is evicted": {parent: "uid: first", result: context.Canceled, stopped: true},
		"its parent is gone": {},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAssigned(t, c.parent, ownedWitness)
			a.assignment.Bindings = []task.Binding{{Name: "wide"}, {Namespace: "team", Name: "narrow"}}
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			_ = a.run(ctx, func(context.Context, run) error {
				if c.stopped {
					stop()
				}
				return c.result
			})
			require.Len(t, a.deletes, 2)
			assert.True(t, strings.HasPrefix(a.deletes[0], "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/wide "))
			assert.True(t, strings.HasPrefix(a.deletes[1], "/apis/rbac.authorization.k8s.io/v1/namespaces/team/rolebindings/narrow "))
			var report task.SharedReport
			a.ReadReport(&report)
			assert.Equal(t, c.final, report.RightsEnded == "job")
		})
	}
}
