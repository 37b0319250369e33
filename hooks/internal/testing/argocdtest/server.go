// Package argocdtest is just enough of an API server to run workers in process, for their
// tests and for the demo. What a real one adds, such as RBAC and schemas, is tested in hooks/e2e.
package argocdtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// pageSize is small, so that every test pages.
const pageSize = 2

// Server holds objects under keys such as "argocd/secrets/repo", or "/namespaces/argocd".
type Server struct {
	// UID, if set, makes every namespace exist, with this UID.
	UID string
	// Intercept, if set, sees each request first, and returns true if it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool

	t       require.TestingT
	mutex   sync.Mutex
	objects map[string]*unstructured.Unstructured
	writes  []string
	version int
}

// New returns an empty server, which is not yet listening.
func New(t require.TestingT) *Server {
	return &Server{t: t, objects: map[string]*unstructured.Unstructured{}}
}

// Kubeconfig is the text of a kubeconfig for a server at url.
func Kubeconfig(url, namespace string) []byte {
	return fmt.Appendf(nil, "{current-context: c, contexts: [{name: c, context: {cluster: c, namespace: %q}}], clusters: [{name: c, cluster: {server: %q}}]}",
		namespace, url)
}

// Start serves the objects in a YAML stream, and points KUBECONFIG at itself.
func Start(t *testing.T, objects string) *Server {
	t.Helper()
	s := New(t)
	s.UID = "first-cluster"
	s.Put(objects)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	config := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(config, Kubeconfig(server.URL, Namespace), 0o600))
	t.Setenv("KUBECONFIG", config)
	return s
}

// Put stores objects, by default in the namespace argocd.
func (s *Server) Put(objects string) {
	for text := range strings.SplitSeq(objects, "\n---\n") {
		if object := new(unstructured.Unstructured); strings.TrimSpace(text) != "" {
			require.NoError(s.t, yaml.Unmarshal([]byte(text), object))
			object.SetNamespace(cmp.Or(object.GetNamespace(), "argocd"))
			s.Add(object)
		}
	}
}

// Add stores an object as it is.
func (s *Server) Add(object *unstructured.Unstructured) {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	s.store(object.GetNamespace()+"/"+resource.Resource+"/"+object.GetName(), object)
}

// Remove deletes an object.
func (s *Server) Remove(key string) { delete(s.objects, key) }

// All returns the objects of one resource, in all namespaces.
func (s *Server) All(resource string) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if strings.Split(key, "/")[1] == resource {
			found = append(found, s.objects[key])
		}
	}
	return found
}

func (s *Server) store(key string, object *unstructured.Unstructured) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[key] = object
}

// Object returns a stored object as JSON, or "" if there is none.
func (s *Server) Object(key string) string {
	if s.objects[key] == nil {
		return ""
	}
	object := s.objects[key].DeepCopy()
	object.SetResourceVersion("")
	text, err := object.MarshalJSON()
	require.NoError(s.t, err)
	return string(text)
}

// Writes returns the writes since the last call, as "POST argocd/secrets/repo".
func (s *Server) Writes() []string {
	writes := s.writes
	s.writes = nil
	return writes
}

// Refuse answers with a Status.
func Refuse(w http.ResponseWriter, code int32, status metav1.Status) bool {
	status.APIVersion, status.Kind, status.Status, status.Code = "v1", "Status", metav1.StatusFailure, code
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(status)
	return true
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if s.Intercept != nil && s.Intercept(w, r) {
		return
	}
	key := keyOf(r.URL.Path)
	switch depth := strings.Count(key, "/"); {
	case key == "/selfsubjectaccessreviews":
		fmt.Fprint(w, `{"apiVersion":"authorization.k8s.io/v1","kind":"SelfSubjectAccessReview","status":{"allowed":true}}`)
	case strings.HasPrefix(key, "/namespaces/") && s.UID != "":
		fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Namespace","metadata":{"uid":%q}}`, s.UID)
	case depth == 1 && r.Method == http.MethodGet:
		s.list(w, key+"/", r.URL.Query().Get("continue"))
	case r.Header.Get("Content-Type") == string(types.ApplyPatchType):
		sent := &unstructured.Unstructured{}
		_ = json.NewDecoder(r.Body).Decode(&sent.Object)
		s.store(key, sent)
		_ = json.NewEncoder(w).Encode(sent)
	case depth == 2 && s.objects[key] == nil:
		Refuse(w, http.StatusNotFound, metav1.Status{Reason: metav1.StatusReasonNotFound})
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(s.objects[key])
	default:
		s.write(w, r, key)
	}
}

var apiPath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?(/.+)$`)

func keyOf(path string) string { return apiPath.ReplaceAllString(path, "$1$2") }

func (s *Server) list(w http.ResponseWriter, prefix, after string) {
	page := struct {
		Kind     string                       `json:"kind"`
		Items    []*unstructured.Unstructured `json:"items"`
		Metadata metav1.ListMeta              `json:"metadata"`
	}{Kind: "List"}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		// A list that names no namespace is one of all.
		if (strings.HasPrefix(key, prefix) || strings.HasPrefix(key[strings.Index(key, "/"):], prefix)) && key > after {
			if page.Items = append(page.Items, s.objects[key]); len(page.Items) == pageSize {
				page.Metadata.Continue = key
				break
			}
		}
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, key string) {
	sent := &unstructured.Unstructured{}
	_ = json.NewDecoder(r.Body).Decode(&sent.Object)
	if r.Method == http.MethodPost {
		key += "/" + sent.GetName()
	}
	live := s.objects[key]
	switch {
	case r.Method == http.MethodPost && live != nil:
		Refuse(w, http.StatusConflict, metav1.Status{Reason: metav1.StatusReasonAlreadyExists})
		return
	case r.Method == http.MethodPut && sent.GetResourceVersion() != live.GetResourceVersion():
		Refuse(w, http.StatusConflict, metav1.Status{Reason: metav1.StatusReasonConflict})
		return
	case r.URL.Query().Has("dryRun") || sent.Object["dryRun"] != nil:
		_ = json.NewEncoder(w).Encode(sent)
		return
	case r.Method == http.MethodPatch: // Workers patch nothing but the report.
		live.Object["data"] = sent.Object["data"]
		_ = json.NewEncoder(w).Encode(live)
		return
	case r.Method != http.MethodDelete:
		if sent.GetKind() == "CustomResourceDefinition" {
			sent.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Established", "status": "True"}}}
		}
		s.store(key, sent)
		_ = json.NewEncoder(w).Encode(sent)
	case len(live.GetFinalizers()) > 0 || sent.Object["propagationPolicy"] != "Orphan":
		s.t.Errorf("deleting %s cascades", key)
	default:
		delete(s.objects, key)
	}
	s.writes = append(s.writes, r.Method+" "+key)
}
