package crds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// TaskName names the stage, and is part of its Jobs' names.
const TaskName = "crds"

const deadline = 15 * time.Minute

// Children are the kinds that the stage makes, which a kind that uses it must declare.
func Children() []composite.Resource {
	return []composite.Resource{
		composite.ServiceAccounts, composite.Roles, composite.RoleBindings, composite.ClusterRoles,
		composite.ClusterRoleBindings, composite.ConfigMaps, composite.Jobs,
	}
}

// Related asks for the sources' ConfigMaps, so that an edit to one is an upgrade.
func Related(sources []v1alpha1.CRDSource, settings *pod.Settings) []composite.Rule {
	var names []string
	for _, source := range sources {
		if source.ConfigMapRef != nil {
			names = append(names, source.ConfigMapRef.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []composite.Rule{composite.ConfigMaps.Named(settings.Namespace, names...)}
}

// Needs is what a parent needs in the cluster before its children can be made.
type Needs struct {
	Namespace       string
	NamespaceLabels map[string]string
	Claims          []Claim
	// Sources must be the parent's spec.crds, since the worker reads inline ones there.
	Sources []v1alpha1.CRDSource
	// Download is set by WithUpstream.
	Download *Download

	// Labels go on the stage's own children.
	Labels map[string]string
	// Pod adjusts the Job's pod, which runs in davit's namespace and so cannot use
	// an account or a Secret of the parent's.
	Pod v1alpha1.Pod
	// Repeat, if set, says why the Job must run again although it has succeeded.
	Repeat string
}

// Stage is the gate that ensures the namespace and the CRDs. It keeps record up to
// date, as task.Task.Stage does.
func (n Needs) Stage(r *composite.Request, record **v1alpha1.Run) composite.Stage {
	sources, missing := Pin(r, "crds", n.Sources)
	want := task.Want{Repeat: task.Because(n.Repeat)}
	if !missing.Done() {
		want.Mode, want.Paused = task.Pause, missing
	}
	return n.task(r, sources).Stage(r, record, want)
}

func (n Needs) task(r *composite.Request, sources []Source) task.Task {
	name := AccountName(r)
	input := Input{
		User:            new(UserOf(r)),
		Namespace:       n.Namespace,
		NamespaceLabels: n.NamespaceLabels,
		Claims:          n.Claims,
		Sources:         sources,
		Download:        n.Download,
	}
	n.Pod.ServiceAccountName = ""
	return task.Task{
		Name:   TaskName,
		Labels: n.Labels,
		Inputs: []any{n.Namespace, sourceInputs(sources)},
		Template: task.Template{
			Call:     Worker.Call(input),
			Account:  task.Account{Name: name, Labels: n.Labels, Report: name, Rules: input.rules()},
			Deadline: deadline,
			Pod: pod.Spec{
				Overrides:  n.Pod,
				Containers: []corev1.Container{{Name: "worker", Resources: pod.Requests("50m", "128Mi")}},
			},
		},
		WhileRunning: []task.Grant{{Rules: append(input.clusterRules(), lastReport(r).listRules()...)}},
	}
}

func lastReport(r *composite.Request) Report { return Worker.Read(r, AccountName(r)) }

// sourceInputs lists the fields whose change runs the Job again.
func sourceInputs(sources []Source) []Source {
	var inputs []Source
	for _, s := range sources {
		inputs = append(inputs, Source{InSpec: s.InSpec, ConfigMap: s.ConfigMap, URL: s.URL, SHA256: s.SHA256})
	}
	return inputs
}

// Halt takes the place of Stage where no run may start, as in finalize. It lets a
// started Job finish, and then takes its cluster-wide rights away.
func Halt(r *composite.Request) composite.Stage {
	return Needs{}.task(r, nil).Stage(r, new(*v1alpha1.Run), task.Want{Mode: task.Pause})
}

// Statuses returns the CRDs for status: those that the worker last reported, and
// those of known that davit wrote. One that has left the sources is still in the
// cluster, and still marked as the parent's.
func Statuses(r *composite.Request, known []v1alpha1.CRDStatus) []v1alpha1.CRDStatus {
	return lastReport(r).Statuses(known)
}

// Statuses is the function Statuses for a report that is at hand.
func (report Report) Statuses(known []v1alpha1.CRDStatus) []v1alpha1.CRDStatus {
	failed := report.Reason != "" || report.LastFailure != nil && report.LastFailure.Job == report.Job
	complete := report.Job != "" && !failed
	statuses := report.CRDs
	for _, crd := range known {
		if !complete || crd.Origin == v1alpha1.CRDFromSource {
			statuses = append(statuses, crd)
		}
	}
	slices.SortStableFunc(statuses, func(a, b v1alpha1.CRDStatus) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(statuses, func(a, b v1alpha1.CRDStatus) bool { return a.Name == b.Name })
}

// UserOf is a request's parent, as the marks on a CRD name it.
func UserOf(r *composite.Request) User {
	return User{Resource: r.Kind().Plural, Name: r.Parent.GetName(), UID: r.Parent.GetUID()}
}

// AccountName names the worker's account, its roles and its report. Parents of
// several kinds share davit's namespace, and can share a name.
func AccountName(r *composite.Request) string { return UserOf(r).accountName() }

func (u User) accountName() string { return composite.Name(u.Name, TaskName, composite.Hash(u)) }

// Accounts asks for the accounts of all workers in davit's namespace.
func Accounts(settings *pod.Settings) composite.Rule {
	return composite.ServiceAccounts.Labelled(settings.Namespace, composite.Meta("", "").Labels)
}

// Leftovers returns the accounts of the stage that earlier parents of this kind and name have left. It needs the rule Accounts.
func Leftovers(r *composite.Request) []*composite.Observed {
	return slices.DeleteFunc(r.AllRelated(composite.ServiceAccounts), func(account *composite.Observed) bool {
		earlier := UserOf(r)
		earlier.UID = types.UID(account.Label(composite.OwnerLabel))
		return account.Namespace != r.Home() || account.Name != earlier.accountName() || !account.IsLeftover()
	})
}

// Pin fixes the content of each source in a list of the spec, so that a run installs what it was started for.
// A ConfigMap that is missing stays without a checksum, and the outcome names it.
func Pin(r *composite.Request, list string, from []v1alpha1.CRDSource) (sources []Source, missing composite.Outcome) {
	for i, source := range from {
		switch {
		case source.ConfigMapRef != nil:
			pinned := Source{ConfigMap: &ConfigMap{Namespace: r.Home(), Name: source.ConfigMapRef.Name}}
			if observed := r.Related(composite.ConfigMaps, r.Home(), source.ConfigMapRef.Name); observed != nil {
				var configMap corev1.ConfigMap
				observed.Decode(&configMap)
				pinned.SHA256 = DigestFiles(Files(&configMap))
			} else if !r.Preview && missing.Done() {
				missing = composite.Stalled(v1alpha1.ReasonSourceUnavailable,
					"spec.%s[%d].configMapRef: ConfigMap %s does not exist in davit's namespace. Create it: %s create configmap %[3]s --from-file=FILE",
					list, i, source.ConfigMapRef.Name, composite.Kubectl(r.Home()))
			}
			sources = append(sources, pinned)
		case source.URL != "":
			sources = append(sources, Source{URL: source.URL, SHA256: strings.ToLower(source.SHA256)})
		default:
			sources = append(sources, Source{InSpec: true, SHA256: Digest([]byte(source.Inline))})
		}
	}
	return sources, missing
}

// NamespaceLost is a Needs.Repeat for a parent whose related rules show its namespace. It is empty while that exists.
func NamespaceLost(r *composite.Request, name string) string {
	if namespace := r.Related(composite.Namespaces, "", name); namespace != nil && !namespace.Terminating() {
		return ""
	}
	return "Namespace " + name + " is missing."
}
