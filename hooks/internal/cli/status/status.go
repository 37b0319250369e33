// Package status describes davit's resources with their children and pods. It only reads the cluster.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
)

// Node is one object, with what it owns.
type Node struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Ready is absent for an object that only has to exist.
	Ready   *bool  `json:"ready,omitempty"`
	State   string `json:"state,omitempty"`
	Message string `json:"message,omitempty"`
	// LastWords is the end of the log of a container that failed.
	LastWords []string `json:"lastWords,omitempty"`
	// History is that of one of davit's resources.
	History  []v1alpha1.HistoryEntry `json:"history,omitempty"`
	Children []Node                  `json:"children,omitempty"`
}

// Report is the state of the resources that were asked for.
type Report struct {
	Resources []Node `json:"resources"`
	// Unread names what could not be read, so that a tree may lack it.
	Unread []string `json:"unread,omitempty"`
}

// Ready tells whether there are resources, and all are ready.
func (r Report) Ready() bool {
	return len(r.Resources) > 0 && !slices.ContainsFunc(r.Resources, func(n Node) bool { return !*n.Ready })
}

// Query selects resources. Each empty field selects all.
type Query struct {
	Kind            *composite.Controller
	Namespace, Name string
}

// ParseQuery reads "KIND", "KIND/NAME" or "KIND NAME", with any name that kubectl has for the kind.
func ParseQuery(args []string) (Query, error) {
	if len(args) == 0 {
		return Query{}, nil
	}
	word, name, named := strings.Cut(strings.Join(args, "/"), "/")
	if named && (name == "" || strings.ContainsAny(name, "/%") || strings.Trim(name, ".") == "") {
		return Query{}, fmt.Errorf("%q is not KIND/NAME, such as buckets.davit.dev/harbor", strings.Join(args, " "))
	}
	crds, err := manifest.CRDs()
	if err != nil {
		return Query{}, err
	}
	short := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), "."+v1alpha1.Group), "."+v1alpha1.Version)
	var plurals []string
	for _, crd := range crds {
		names := crd.Spec.Names
		if short == names.Plural || short == names.Singular || slices.Contains(names.ShortNames, short) {
			return Query{Kind: kinds.Find(names.Kind), Name: name}, nil
		}
		plurals = append(plurals, names.Plural)
	}
	if plural, ok := manifest.Nearest(short, plurals); ok {
		return Query{}, fmt.Errorf("davit has no kind %q; did you mean %s.%s?", word, plural, v1alpha1.Group)
	}
	return Query{}, fmt.Errorf("davit has no kind %q; give KIND or KIND/NAME, with one of %s", word, strings.Join(plurals, ", "))
}

// Collect reads the resources that a query selects. A named one that does not exist is a NotFound error.
func Collect(ctx context.Context, client *kube.Client, query Query) (Report, error) {
	kinds := kinds.All()
	if query.Kind != nil {
		kinds = []*composite.Controller{query.Kind}
	}
	s := newSnapshot(ctx, client)
	report := Report{Resources: []Node{}}
	var failures []error
	for _, kind := range kinds {
		parents, err := query.parents(ctx, client, kind.Parent)
		switch {
		case apierrors.IsNotFound(err) && query.Name == "":
			failures = append(failures, errors.New("davit's CRDs are not installed in this cluster; `davit doctor` says more"))
		case apierrors.IsForbidden(err):
			// Tenants may not list the cluster-scoped kinds, and need not hear of it.
			failures = append(failures, err)
			if !kind.Parent.Cluster {
				s.note(kind.Parent, query.Namespace, err)
			}
		case err != nil:
			return Report{}, err
		}
		for _, parent := range parents {
			report.Resources = append(report.Resources, s.parent(kind, &parent))
		}
	}
	if len(failures) == len(kinds) {
		return Report{}, failures[0]
	}
	report.Unread = s.unread
	return report, ctx.Err()
}

func (q Query) parents(ctx context.Context, client *kube.Client, kind composite.Resource) ([]cluster.Parent, error) {
	if q.Name == "" {
		return kube.List[cluster.Parent](ctx, client, kind, q.Namespace, metav1.ListOptions{})
	}
	if q.Namespace == "" && !kind.Cluster {
		return kube.List[cluster.Parent](ctx, client, kind, "", metav1.ListOptions{FieldSelector: "metadata.name=" + q.Name})
	}
	parent, err := kube.Get[cluster.Parent](ctx, client, kube.Path(kind, q.Namespace), q.Name)
	if err != nil {
		if apierrors.IsNotFound(err) && !kind.Cluster {
			err = fmt.Errorf("%w in namespace %s", err, q.Namespace)
		}
		return nil, err
	}
	return []cluster.Parent{*parent}, nil
}

func (s *snapshot) parent(kind *composite.Controller, parent *cluster.Parent) Node {
	node := Node{Kind: kind.Parent.Kind, Namespace: parent.Namespace, Name: parent.Name, History: parent.Status.History}
	ready := meta.FindStatusCondition(parent.Status.Conditions, v1alpha1.ConditionReady)
	node.Ready = new(parent.Synced() && parent.DeletionTimestamp == nil && parent.Holds(v1alpha1.ConditionReady) != nil)
	switch {
	case parent.DeletionTimestamp != nil && !parent.Synced():
		node.State, node.Message = string(v1alpha1.ReasonDeleting), "Waiting for "+strings.Join(parent.Finalizers, ", ")+". If this lasts, run `davit doctor`."
	case ready == nil || !parent.Synced():
		node.State, node.Message = "NotSynced", "davit has not synced this version of the spec yet. If this lasts, run `davit doctor`."
	default:
		node.State, node.Message = ready.Reason, ready.Message
	}
	if !*node.Ready {
		if event := s.warning(&parent.ObjectMeta); parent.FailsWith(event) {
			sentences, manifest := splitManifest(node.Message)
			node.Message = strings.TrimSpace(sentences + "\nMetacontroller: " + event.Message + "\n" + manifest)
		}
	}
	for _, child := range kind.Children {
		node.Children = append(node.Children, s.owned(child, &parent.ObjectMeta, composite.OwnerLabel)...)
	}
	return node
}
