//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// witness looks at an estate again and again, and fails the test when it sees harm done.
type witness struct {
	estate
	audit func() []kubetest.Event
	// workloads are keyed by their parent's UID, kind and name.
	workloads map[string]*workloadHistory
	// backups maps each that was reported good to its export.
	backups map[string]string
	// exported and restored hold what the one-shot parents reported when they first were finished.
	exported map[types.UID]string
	restored map[string]time.Time
	reasons  map[string]bool
	// compared counts, by kind, how often a Ready parent's children were compared with its spec.
	compared map[string]int
	// mayRestart names the workloads to which an upgrade of davit may give one more template.
	mayRestart []string
}

type workloadHistory struct {
	uid       types.UID
	templates map[string]bool
}

func newWitness(e estate) *witness {
	return &witness{
		estate: e, audit: kubetest.Audit(e), workloads: map[string]*workloadHistory{}, backups: map[string]string{},
		exported: map[types.UID]string{}, restored: map[string]time.Time{}, reasons: map[string]bool{}, compared: map[string]int{},
	}
}

// kinds are those that are installed, of which an older release has fewer.
func (w *witness) kinds() (resources []string) {
	for _, crd := range kubetest.List[metav1.PartialObjectMetadata](w, "", "customresourcedefinitions", "") {
		if strings.HasSuffix(crd.Name, "."+v1alpha1.Group) {
			resources = append(resources, crd.Name)
		}
	}
	return resources
}

func (w *witness) look() {
	w.lookAtWorkloads()
	w.lookAtReady()
	for _, export := range kubetest.List[v1alpha1.ArgoCDExport](w, w.argocd, "argocdexports.davit.dev", "") {
		if export.Status.LastFailure != nil {
			w.reasons[string(export.Status.LastFailure.Reason)] = true
		}
		last := export.Status.LastBackup
		if last == nil {
			continue
		}
		w.backups[last.Name] = export.Name
		if first, finished := w.exported[export.UID]; finished {
			assert.Equal(w, first, export.Status.Run.Job+" "+last.Name, "export %s ran again", export.Name)
		} else if export.Spec.Schedule == "" && export.Status.Phase == v1alpha1.PhaseCompleted {
			w.exported[export.UID] = export.Status.Run.Job + " " + last.Name
		}
	}
	for _, restore := range kubetest.List[v1alpha1.ArgoCDRestore](w, w.argocd, "argocdrestores.davit.dev", "") {
		if _, finished := w.restored[restore.Name]; !finished && restore.Status.Result != nil && restore.Status.Result.Rejected == 0 {
			w.restored[restore.Name] = time.Now()
		}
	}
}

// A workload keeps its UID for its parent's life, and has at most one pod template for each generation of the spec.
func (w *witness) lookAtWorkloads() {
	type workload struct {
		metav1.PartialObjectMetadata
		Spec struct{ Template json.RawMessage }
	}
	var workloads []workload
	for _, resource := range []string{"deployments.apps", "statefulsets.apps", "cronjobs.batch"} {
		workloads = append(workloads, kubetest.List[workload](w, "", resource, "controller-uid")...)
	}
	// After the workloads, so that no parent is older than they are.
	generations := map[types.UID]int64{}
	for _, resource := range w.kinds() {
		for _, parent := range kubetest.List[kubetest.Parent](w, "", resource, "") {
			if parent.DeletionTimestamp == nil {
				generations[parent.UID] = parent.Generation
			}
		}
	}
	for _, seen := range workloads {
		parent := types.UID(seen.Labels["controller-uid"])
		generation, alive := generations[parent]
		if !alive {
			continue
		}
		key := string(parent) + " " + seen.Kind + " " + seen.Name
		if w.workloads[key] == nil {
			w.workloads[key] = &workloadHistory{seen.UID, map[string]bool{}}
		}
		history := w.workloads[key]
		history.templates[string(seen.Spec.Template)] = true
		assert.Equal(w, history.uid, seen.UID, "%s was deleted without cause", key)
		allowed := generation
		if slices.Contains(w.mayRestart, seen.Name) {
			allowed++
		}
		assert.LessOrEqual(w, int64(len(history.templates)), allowed, "%s was restarted without cause", key)
	}
}

var revisionMark = regexp.MustCompile(`revision-\d+`)

// marked is an object with the revisions that its spec or its rules name.
type marked struct {
	kubetest.Parent
	Kind        string
	Spec, Rules json.RawMessage
}

func (m marked) revisions() []string {
	return revisionMark.FindAllString(string(m.Spec)+string(m.Rules), -1)
}

// A parent that is Ready has its spec's revision in its children, and no other.
func (w *witness) lookAtReady() {
	var ready, children []marked
	for _, resource := range w.kinds() {
		ready = append(ready, kubetest.List[marked](w, "", resource, "")...)
	}
	ready = slices.DeleteFunc(ready, func(parent marked) bool {
		return parent.DeletionTimestamp != nil || parent.Shows(v1alpha1.ReasonReady) != nil || len(parent.revisions()) == 0
	})
	// After the parents, so that no child is older than their Ready.
	for _, resource := range []string{"deployments.apps", "cronjobs.batch", "roles.rbac.authorization.k8s.io", "clusterroles.rbac.authorization.k8s.io"} {
		children = append(children, kubetest.List[marked](w, "", resource, "")...)
	}
	for _, parent := range ready {
		found := false
		for _, child := range children {
			ofRelease := parent.Kind == "OperatorInstall" && child.Namespace == parent.Name
			ofBinding := parent.Kind == "Bucket" && child.Namespace == "davit-system" && strings.Contains(string(child.Spec), string(parent.UID))
			if child.Labels["controller-uid"] != string(parent.UID) && !ofRelease && !ofBinding {
				continue
			}
			for _, revision := range child.revisions() {
				found = true
				assert.Equal(w, parent.revisions()[0], revision, "%s %s is Ready, but not its %s %s", parent.Kind, parent.Name, child.Kind, child.Name)
			}
		}
		assert.True(w, found, "%s %s is Ready, but no child has its revision", parent.Kind, parent.Name)
		w.compared[parent.Kind]++
	}
}

// check holds the whole history to the promises that need it.
func (w *witness) check() {
	w.look()
	assert.NotEmpty(w, w.exported, "no one-shot export finished")
	assert.NotEmpty(w, w.restored, "no restore finished")
	for _, e := range w.audit() {
		name, _ := strings.CutSuffix(strings.TrimPrefix(e.User.Username, "system:serviceaccount:"+w.argocd+":"), "-restore")
		if finished, ok := w.restored[name]; ok && e.Writes() && e.RequestReceivedTimestamp.After(finished) {
			assert.Equal(w, name+"-restore-report", e.ObjectRef.Name, "restore %s ran again: %s", name, e)
		}
	}
	w.requireOpen(w.backups)
	assert.NotEmpty(w, w.compared, "no parent was seen Ready")
	w.Logf("Ready parents compared with their children: %v", w.compared)
	w.Logf("seen: %d workloads, %d finished one-shot exports, %d finished restores, %d good backups, failures of exports %v",
		len(w.workloads), len(w.exported), len(w.restored), len(w.backups), w.reasons)
}
