package bucket

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	// maxBuckets is what one class serves. Each of its syncs carries them all.
	maxBuckets                 = 500
	defaultBucketsPerNamespace = 50

	// newBucketsKey is the entry of a namespace's refusals that says why no more Buckets are accepted.
	newBucketsKey = "new"
	// These keep a namespace's refusals far below the size that a child may have.
	maxRefusals      = 100
	maxRefusalLength = 300
)

var classes = composite.ClusterScoped("BucketClass", "bucketclasses")

// ClassController serves BucketClass. It answers with a BucketBinding for each Bucket that it accepts.
func ClassController() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.BucketClass]{
		Parent:       classes,
		Children:     []composite.Resource{composite.BucketBindings, composite.ConfigMaps},
		RelatedKinds: []composite.Resource{buckets, composite.Namespaces},
		Status:       func(class *v1alpha1.BucketClass) composite.Status { return &class.Status },
		Related:      relatedToClass,
		Uses:         func(_ *v1alpha1.BucketClass, o *composite.Observed) bool { return o.Kind() == buckets.Kind },
		Abridge:      abridge,
		Sync:         syncClass,
		Finalize:     finalizeClass,
	})
}

// noticeName is that of the ConfigMap in davit's namespace which tells Buckets that their class exists.
func noticeName(class string) string { return composite.Name(class, "bucket-class") }

// refusalsName is that of the ConfigMap beside it which tells one namespace's Buckets why they are refused.
func refusalsName(class, namespace string) string {
	return composite.Name(class, "bucket-class") + "." + namespace
}

// refusal is an entry of that ConfigMap, under the Bucket's UID.
type refusal struct {
	Generation int64  `json:"generation"`
	Why        string `json:"why"`
}

func relatedToClass(class *v1alpha1.BucketClass, settings *pod.Settings) []composite.Rule {
	rules := []composite.Rule{
		buckets.Named(""),
		composite.ConfigMaps.Named(settings.Namespace, noticeName(class.Name)),
		composite.Namespaces.Named("", metav1.NamespaceSystem),
	}
	// With a selector that it cannot read, Metacontroller would never call sync, which says so.
	if _, err := metav1.LabelSelectorAsSelector(&class.Spec.NamespaceSelector); err == nil {
		selected := composite.Namespaces.Named("")
		selected.LabelSelector = &class.Spec.NamespaceSelector
		rules = append(rules, selected)
	}
	return rules
}

// clusterName falls back on the UID of kube-system, which lasts as long as the cluster.
func clusterName(r *composite.Request) string {
	if system := r.Related(composite.Namespaces, "", metav1.NamespaceSystem); system != nil {
		return cmp.Or(r.Settings.ClusterName, "c"+composite.Hash(system.UID())[:7])
	}
	return r.Settings.ClusterName
}

// admission is one pass over the Buckets of a class.
type admission struct {
	r     *composite.Request
	class *v1alpha1.BucketClass
	stage composite.Stage
	// served names the Buckets that have a binding or get one. perNamespace counts them, and the bindings that are leaving.
	served       []string
	leaving      int
	perNamespace map[string]int32
	// refusals holds the data of each namespace's ConfigMap.
	refusals map[string]map[string]string
	// closed says why the class accepts no new Bucket at all, if that is so.
	closed string
}

func syncClass(r *composite.Request, class *v1alpha1.BucketClass) composite.Plan {
	if err := validateClass(class.Spec); err != nil {
		return composite.Invalid(err)
	}
	a := &admission{r: r, class: class, perNamespace: map[string]int32{}, refusals: map[string]map[string]string{}}
	claims := claimsOf(r, class)
	a.stage = composite.Stage{Name: "bindings", Background: true, Outcome: a.settleClusterName(claims)}
	a.admit(claims)
	class.Status.Buckets = int32(len(a.served))
	if class.DeletionTimestamp != nil {
		a.stage.Outcome = a.inUse()
	}
	return composite.Plan{
		Stages: []composite.Stage{{Name: "notice", Children: []composite.Object{a.configMap(noticeName(class.Name), nil)}}, a.withRefusals()},
		Ready:  fmt.Sprintf("The class provides buckets at %s, whose names begin with %s-.", class.Spec.Endpoint, class.Status.ClusterName),
	}
}

func finalizeClass(r *composite.Request, class *v1alpha1.BucketClass) composite.Plan {
	notice := noticeName(class.Name)
	orphaned := r.Related(composite.ConfigMaps, r.Home(), notice) != nil && r.Child(composite.ConfigMaps, r.Home(), notice) == nil
	if composite.Orphans(class) || orphaned {
		return composite.Plan{Ready: "The buckets and their keys are retained: the class was deleted with --cascade=orphan."}
	}
	if len(r.Children(composite.BucketBindings)) == 0 && !slices.ContainsFunc(claimsOf(r, class), claim.wasServed) {
		return composite.Plan{Ready: "No Bucket uses the class."}
	}
	return syncClass(r, class)
}

func (a *admission) inUse() composite.Outcome {
	if len(a.served) == 0 {
		return composite.Waiting(v1alpha1.ReasonClassInUse, "Waiting for the last Buckets to be deleted. Look with: kubectl get bucketbindings")
	}
	return composite.Stalled(v1alpha1.ReasonClassInUse, "The class stays until its Buckets are deleted: %s.", composite.Some(a.served, 5))
}

// settleClusterName keeps the name that the class's buckets have. Under another
// one, a Bucket that is created again, here or in a rebuilt cluster, would not find its data.
func (a *admission) settleClusterName(claims []claim) composite.Outcome {
	present := clusterName(a.r)
	if a.class.Status.ClusterName == "" || !slices.ContainsFunc(claims, claim.wasServed) {
		a.class.Status.ClusterName = present
	}
	if bindings := a.r.Children(composite.BucketBindings); len(bindings) > 0 {
		var spec v1alpha1.BucketBindingSpec
		bindings[0].DecodeSpec(&spec)
		a.class.Status.ClusterName = spec.ClusterName
	}
	switch used := a.class.Status.ClusterName; {
	case a.class.DeletionTimestamp != nil:
		a.closed = "is being deleted."
	case present == "":
		return composite.Waiting(v1alpha1.ReasonProgressing, "Waiting to see the namespace %s.", metav1.NamespaceSystem)
	case used != present:
		a.closed = "accepts no new Buckets at present. Ask your administrator."
		return composite.Stalled(v1alpha1.ReasonConflict,
			"The class's buckets are named after cluster %s, but the cluster's name is now %s. The class serves the Buckets that it has, and accepts no others. "+
				"Set davit's clusterName to %[1]s, or create another class for new Buckets.", used, present)
	}
	return composite.Outcome{}
}

func (a *admission) admit(claims []claim) {
	unclaimed := map[string]*composite.Observed{}
	for _, observed := range a.r.Children(composite.BucketBindings) {
		unclaimed[observed.Name] = observed
	}
	// Those that are served count first, so that a newcomer never takes their place.
	var newcomers []claim
	for _, c := range claims {
		switch observed := unclaimed[c.bindingName()]; {
		case c.released(), observed != nil && (observed.Terminating() || a.withholds(observed, c)):
		case observed != nil || c.wasServed():
			delete(unclaimed, c.bindingName())
			a.serve(c, observed)
		case c.Metadata.DeletionTimestamp == nil:
			newcomers = append(newcomers, c)
		}
	}
	// A binding whose deletion cannot end still costs Jobs, and room in each request.
	a.leaving = len(unclaimed)
	for name := range unclaimed {
		namespace, _, _ := strings.Cut(name, ".")
		a.perNamespace[namespace]++
	}
	for _, c := range newcomers {
		if why := a.whyNoMore(c.Metadata.Namespace); why != "" {
			a.refuse(c.Metadata.Namespace, newBucketsKey, why)
		} else {
			a.serve(c, nil)
		}
	}
	// Deleting a binding harms no Bucket that still exists; see finalizeBinding.
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		a.stage.Drop = append(a.stage.Drop, unclaimed[name])
	}
}

// withholds tells whether a binding is that of an earlier Bucket, and the class would not give the present one a new one.
func (a *admission) withholds(observed *composite.Observed, c claim) bool {
	var spec v1alpha1.BucketBindingSpec
	if observed.DecodeSpec(&spec); spec.Claim.UID == string(c.Metadata.UID) {
		return false
	}
	_, err := accept(a.class.Spec, c)
	return err != nil || !a.selects(c.Metadata.Namespace)
}

// whyNoMore completes a sentence about the class, or is empty.
func (a *admission) whyNoMore(namespace string) string {
	limit := cmp.Or(a.class.Spec.Limits.BucketsPerNamespace, defaultBucketsPerNamespace)
	switch {
	case a.closed != "":
		return a.closed
	case !a.selects(namespace):
		return "does not serve namespace " + namespace + ". Ask your administrator for the labels that its namespaceSelector wants."
	case a.perNamespace[namespace] >= limit:
		return fmt.Sprintf("allows a namespace %d Buckets, with those that are still being deleted. Delete one, or ask your administrator to raise limits.bucketsPerNamespace.", limit)
	case len(a.served)+a.leaving >= maxBuckets:
		return fmt.Sprintf("serves %d Buckets, which is the most that a class can. Ask your administrator for another class.", maxBuckets)
	}
	return ""
}

func (a *admission) selects(name string) bool {
	selector, err := metav1.LabelSelectorAsSelector(&a.class.Spec.NamespaceSelector)
	var namespace metav1.PartialObjectMetadata
	observed := a.r.Related(composite.Namespaces, "", name)
	return err == nil && observed != nil && observed.TryDecode(&namespace) && selector.Matches(labels.Set(namespace.Labels))
}

// serve answers a Bucket's binding. If the Bucket is refused or is being deleted, a binding that is there
// stays as it is. A lost one is replaced by an idle one, since only a binding can revoke the keys.
func (a *admission) serve(c claim, observed *composite.Observed) {
	meta, cluster := c.Metadata, a.class.Status.ClusterName
	spec, err := accept(a.class.Spec, c)
	ours := c.Status.BucketName == uniqueBucketName(cluster, meta.Namespace, meta.Name)
	if had := c.Status.BucketName; had != "" && cluster != "" && !ours {
		err = fmt.Errorf("its bucket %.63s and its keys belong to another cluster than %s; ask your administrator to set clusterName as it was", had, cluster)
	}
	if err != nil {
		why := fmt.Sprintf("%.*s.", maxRefusalLength, err)
		a.refuse(meta.Namespace, string(meta.UID), string(mustMarshal(refusal{meta.Generation, why})))
	}
	switch {
	case err == nil && cluster != "" && meta.DeletionTimestamp == nil:
		a.stage.Children = append(a.stage.Children, binding(a.class, cluster, a.tenant(c, observed), c, spec, false))
	case observed != nil:
		a.stage.Keep = append(a.stage.Keep, observed)
	case ours:
		a.stage.Children = append(a.stage.Children, binding(a.class, cluster, "", c, serverOf(a.class.Spec), true))
	default:
		return
	}
	a.served = append(a.served, meta.Namespace+"/"+meta.Name)
	a.perNamespace[meta.Namespace]++
}

// tenant returns a binding's tenantAnnotation. The class no longer sees a namespace that it has ceased to select.
func (a *admission) tenant(c claim, observed *composite.Observed) string {
	system, namespace := a.r.Related(composite.Namespaces, "", metav1.NamespaceSystem), a.r.Related(composite.Namespaces, "", c.Metadata.Namespace)
	switch {
	case system != nil && namespace != nil:
		return string(system.UID() + "/" + namespace.UID())
	case observed != nil:
		return observed.Annotation(tenantAnnotation)
	}
	return ""
}

func (a *admission) refuse(namespace, key, value string) {
	if a.refusals[namespace] == nil {
		a.refusals[namespace] = map[string]string{}
	}
	if len(a.refusals[namespace]) < maxRefusals || key == newBucketsKey {
		a.refusals[namespace][key] = value
	}
}

// withRefusals completes the stage. It drops the refusals that are over itself, since finalize would keep them.
func (a *admission) withRefusals() composite.Stage {
	names := []string{noticeName(a.class.Name)}
	for _, namespace := range slices.Sorted(maps.Keys(a.refusals)) {
		names = append(names, refusalsName(a.class.Name, namespace))
		a.stage.Children = append(a.stage.Children, a.configMap(names[len(names)-1], a.refusals[namespace]))
	}
	for _, observed := range ownChildren(a.r, composite.ConfigMaps) {
		if !slices.Contains(names, observed.Name) {
			a.stage.Drop = append(a.stage.Drop, observed)
		}
	}
	return a.stage
}

func (a *admission) configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: composite.Meta(a.r.Home(), name), Data: data}
}
