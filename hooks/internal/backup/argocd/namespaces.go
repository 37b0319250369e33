package argocd

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/gobwas/glob"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/hooks/internal/kube"
)

// namespaceParameters are the entries of argocd-cmd-params-cm that let Argo CD serve other namespaces.
var namespaceParameters = []string{"application.namespaces", "applicationsetcontroller.namespaces"}

// EditNamespaces replaces each list of other namespaces that an object opens to Argo CD. An entry is a name or a pattern.
func EditNamespaces(kind *Kind, object *unstructured.Unstructured, edit func(entries []string) []string) {
	switch {
	case kind == AppProject:
		if entries, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "sourceNamespaces"); len(entries) > 0 {
			_ = unstructured.SetNestedStringSlice(object.Object, edit(entries), "spec", "sourceNamespaces") // The path exists.
		}
	case kind == ConfigMap && object.GetName() == Parameters:
		data, _ := object.Object["data"].(map[string]any)
		for _, parameter := range namespaceParameters {
			entries := splitList(textAt(data, parameter))
			if edited := edit(entries); !slices.Equal(edited, entries) {
				data[parameter] = strings.Join(edited, ",")
			}
		}
	}
}

// NamespaceMatches reads an entry as Argo CD does, with the same libraries: a name, a glob, or a regular expression between slashes.
func NamespaceMatches(entry, namespace string) bool {
	if len(entry) > 2 && strings.HasPrefix(entry, "/") && strings.HasSuffix(entry, "/") {
		pattern, err := regexp2.Compile(entry[1:len(entry)-1], regexp2.None)
		if err != nil {
			return false
		}
		pattern.MatchTimeout = time.Second
		matches, _ := pattern.MatchString(namespace)
		return matches
	}
	pattern, err := glob.Compile(entry)
	return err == nil && pattern.Match(namespace)
}

// AnyMatches tells whether any entry of a list stands for a namespace.
func AnyMatches(entries []string, namespace string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool { return NamespaceMatches(entry, namespace) })
}

func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

var (
	workloads = []*Kind{{Name: "StatefulSet", APIVersion: "apps/v1", Resource: "statefulsets"}, {Name: "Deployment", APIVersion: "apps/v1", Resource: "deployments"}}

	namespaceFlag      = regexp.MustCompile(`--application(?:set)?-namespaces[= ]([^\s,]+(?:, ?[^\s,]+)*)`)
	namespaceVariables = []string{"ARGOCD_APPLICATION_NAMESPACES", "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES"}
)

// served returns the namespaces and patterns that Argo CD is told to serve: by its parameters, or in its workloads, as argocd-operator does.
func (c *Collector) served(ctx context.Context) (entries []string, err error) {
	parameters, err := c.Client.Get(ctx, Ref{ConfigMap, c.Namespace, Parameters})
	if err == nil {
		EditNamespaces(ConfigMap, parameters, func(listed []string) []string {
			entries = append(entries, listed...)
			return listed
		})
	} else if !apierrors.IsNotFound(err) {
		return nil, kube.Error(err, "reading ConfigMap "+Parameters)
	}
	for _, kind := range workloads {
		err := c.Client.List(ctx, kind, c.Namespace, func(object *unstructured.Unstructured) error {
			workload, err := kube.As[struct {
				Spec struct {
					Template corev1.PodTemplateSpec `json:"template"`
				} `json:"spec"`
			}](object)
			if err == nil {
				entries = append(entries, servedBy(workload.Spec.Template.Spec.Containers)...)
			}
			return err
		})
		if err != nil {
			return nil, kube.Error(err, "listing "+kind.Name+"s")
		}
	}
	return entries, nil
}

func servedBy(containers []corev1.Container) (entries []string) {
	for _, container := range containers {
		for _, flag := range namespaceFlag.FindAllStringSubmatch(strings.Join(slices.Concat(container.Command, container.Args), " "), -1) {
			entries = append(entries, splitList(strings.Trim(flag[1], `"'`))...)
		}
		for _, variable := range container.Env {
			if slices.Contains(namespaceVariables, variable.Name) {
				entries = append(entries, splitList(variable.Value)...)
			}
		}
	}
	return entries
}

// findNamespaces sorts the other namespaces into Others, Patterns and Unsaved.
func (c *Collector) findNamespaces(ctx context.Context) error {
	served, err := c.served(ctx)
	if err != nil {
		return err
	}
	served = slices.DeleteFunc(served, func(entry string) bool { return AnyMatches(c.Excluded, entry) })
	var names, patterns []string
	for _, entry := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(served, c.Named)))) {
		switch {
		case entry == c.Namespace, slices.Contains(c.Excluded, entry):
		case len(validation.IsDNS1123Label(entry)) > 0:
			patterns = append(patterns, entry)
		default:
			names = append(names, entry)
		}
	}
	list := []string{"list"}
	if len(patterns) > 0 {
		refused, err := c.Client.Refused(ctx, c.SharedHome, list, []string{metav1.NamespaceAll})
		if len(refused) == 0 {
			c.Others, c.Patterns = names, patterns
			return err
		}
	}
	refused, err := c.Client.Refused(ctx, c.SharedHome, list, names)
	c.Others = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(refused, name) })
	c.Unsaved = slices.Concat(refused, patterns)
	return err
}

// wanted tells whether a namespace that a list of the whole cluster shows is one of the other namespaces.
func (c *Collector) wanted(namespace string) bool {
	return slices.Contains(c.Others, namespace) || namespace != c.Namespace && AnyMatches(c.Patterns, namespace) && !AnyMatches(c.Excluded, namespace)
}
