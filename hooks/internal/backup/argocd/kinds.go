// Package argocd knows which objects make up an Argo CD, and reads and writes
// them through the API server.
package argocd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Kind is a kind of object in a backup.
type Kind struct {
	Name, APIVersion, Resource string
	// AnyNamespace says that Argo CD can use it outside its own namespace.
	AnyNamespace bool
}

const argoVersion = "argoproj.io/v1alpha1"

// The kinds in a backup.
var (
	ConfigMap      = &Kind{"ConfigMap", "v1", "configmaps", false}
	Secret         = &Kind{"Secret", "v1", "secrets", false}
	AppProject     = &Kind{"AppProject", argoVersion, "appprojects", false}
	Application    = &Kind{"Application", argoVersion, "applications", true}
	ApplicationSet = &Kind{"ApplicationSet", argoVersion, "applicationsets", true}

	// Kinds is in the order of a backup and of a restore.
	Kinds = []*Kind{ConfigMap, Secret, AppProject, Application, ApplicationSet}
)

// KindOf looks a kind up.
func KindOf(apiVersion, name string) (*Kind, bool) {
	i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.APIVersion == apiVersion && k.Name == name })
	if i < 0 {
		return nil, false
	}
	return Kinds[i], true
}

// Group is the kind's API group, empty for the core one.
func (k *Kind) Group() string {
	if group, _, ok := strings.Cut(k.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// New returns an object of the kind with nothing but a name.
func (k *Kind) New(namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(k.APIVersion)
	object.SetKind(k.Name)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Ref names one object.
type Ref struct {
	Kind            *Kind
	Namespace, Name string
}

func (r Ref) String() string {
	return r.Kind.Name + " " + strings.TrimPrefix(r.Namespace+"/", "/") + r.Name
}

// MarshalText lets a Ref be stored, also as a map's key.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a Ref that names its namespace.
func (r *Ref) UnmarshalText(text []byte) error {
	kind, name, _ := strings.Cut(string(text), " ")
	i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == kind })
	if i < 0 {
		return fmt.Errorf("a backup holds no %.30q", kind)
	}
	r.Kind = Kinds[i]
	r.Namespace, r.Name, _ = strings.Cut(name, "/")
	return nil
}
