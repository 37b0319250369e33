package kubetest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Event is a request in the API server's audit log.
type Event struct {
	Verb, Stage, UserAgent   string
	RequestURI               string
	User                     struct{ Username string }
	ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
	RequestReceivedTimestamp time.Time
}

// Writes tells whether the request asked to change something.
func (e Event) Writes() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, e.Verb)
}

// ByMetacontroller tells whether Metacontroller sent the request.
func (e Event) ByMetacontroller() bool { return strings.HasPrefix(e.UserAgent, "metacontroller") }

func (e Event) String() string {
	o := e.ObjectRef
	return fmt.Sprintf("%s %s %s/%s: %d", e.Verb, strings.TrimSuffix(o.Resource+"/"+o.Subresource, "/"), o.Namespace, o.Name, e.ResponseStatus.Code)
}

// Audit returns a function that gives the requests completed from now on. It skips
// the test unless AUDIT_LOG names the API server's log.
func Audit(t testing.TB) func() []Event {
	t.Helper()
	path := os.Getenv("AUDIT_LOG")
	if path == "" {
		t.Skip("AUDIT_LOG does not name the API server's audit log")
	}
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	_, err = file.Seek(0, io.SeekEnd)
	require.NoError(t, err)

	var (
		events  []Event
		pending []byte
	)
	reader := bufio.NewReader(file)
	return func() []Event {
		for {
			part, err := reader.ReadBytes('\n')
			if pending = append(pending, part...); err != nil {
				return events
			}
			var event Event
			if json.Unmarshal(pending, &event) == nil && event.Stage == "ResponseComplete" {
				events = append(events, event)
			}
			pending = nil
		}
	}
}

// RequireQuiet makes Metacontroller sync a settled parent three times, and fails if
// it then writes to the parent, or to anything in its namespace or the others named.
func RequireQuiet(t *testing.T, namespace, ref string, others ...string) {
	t.Helper()
	RequireQuietFor(t, namespace, ref, func(e Event) bool {
		return e.ObjectRef.Namespace == namespace || slices.Contains(others, e.ObjectRef.Namespace)
	})
}

// RequireQuietFor is for a parent that shares namespaces, or the cluster's scope, with those of parallel tests.
func RequireQuietFor(t *testing.T, namespace, ref string, watched func(Event) bool) {
	t.Helper()
	t.Run("quiet once settled", func(t *testing.T) {
		resource, name, _ := strings.Cut(ref, "/")
		plural, _, _ := strings.Cut(resource, ".")
		// The last status of a child may still be on its way.
		time.Sleep(3 * time.Second)
		audit := Audit(t)
		for round := range 3 {
			seen := len(audit())
			Kubectl(t, "annotate", "--overwrite", "--namespace="+namespace, ref, fmt.Sprintf("example.com/poke=%d-%d", time.Now().Unix(), round))
			// Every sync ends with a read of the parent, after the writes to its children.
			Eventually(t, func() error {
				if slices.ContainsFunc(audit()[seen:], func(e Event) bool {
					return e.ByMetacontroller() && e.Verb == "get" && e.ObjectRef.Resource == plural && e.ObjectRef.Name == name && e.ObjectRef.Namespace == namespace
				}) {
					return nil
				}
				return fmt.Errorf("%s was not synced", ref)
			})
		}
		time.Sleep(time.Second)
		var writes []string
		for _, e := range audit() {
			if e.ByMetacontroller() && e.Writes() && watched(e) {
				writes = append(writes, e.String())
			}
		}
		require.Empty(t, writes, "writes by Metacontroller")
	})
}
