package crds

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds"
)

// The marks on a CRD are the only record of who made it and who needs it.
const (
	// CreatedLabel is "true" on the CRDs that davit created.
	CreatedLabel = v1alpha1.Group + "/created"
	// versionAnnotation holds the version of the program whose download a CRD is from.
	versionAnnotation = v1alpha1.Group + "/version"
	// placeholderAnnotation holds a hash of the schemas of an earlier release's stand-in. Marks survive
	// when someone applies the real CRD over it, but the hash then no longer fits.
	placeholderAnnotation = v1alpha1.Group + "/placeholder"
	// An annotation usedByPrefix + UID has the value resource/name.
	usedByPrefix = "used-by." + v1alpha1.Group + "/"
	// commandLine stands for the users of CRDs that were ensured by hand. They
	// cannot be looked up, so they count as live.
	commandLine = "command-line"
)

// trackingKeys are the labels and annotations by which Argo CD, Flux and Helm claim
// an object. None is copied from a source, so one on a CRD means that it was taken over.
var trackingKeys = []string{
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", helmNameAnnotation,
}

// OriginOf reads a CRD's marks.
func OriginOf(crd *apiextensionsv1.CustomResourceDefinition) v1alpha1.CRDOrigin {
	hash, placeholder := crd.Annotations[placeholderAnnotation]
	tracked := slices.ContainsFunc(trackingKeys, func(key string) bool {
		ownRelease := key == helmNameAnnotation && crd.Annotations[key] == crd.Annotations[ownHelmAnnotation]
		return crd.Labels[key] != "" || crd.Annotations[key] != "" && !ownRelease
	})
	switch {
	case crd.Labels[CreatedLabel] != "true" || tracked:
		return v1alpha1.CRDForeign
	case !placeholder:
		return v1alpha1.CRDFromSource
	case hash == schemaHash(crd):
		return v1alpha1.CRDPlaceholder
	}
	return v1alpha1.CRDForeign
}

// UsedBy tells whether a CRD carries user's mark.
func UsedBy(crd *apiextensionsv1.CustomResourceDefinition, user crds.User) bool {
	key, _ := markOf(&user)
	_, marked := crd.Annotations[key]
	return marked
}

// OtherUsers names the live users of a CRD besides user.
func OtherUsers(ctx context.Context, client dynamic.Interface, crd *apiextensionsv1.CustomResourceDefinition, user crds.User) ([]string, error) {
	marks := maps.Clone(crd.Annotations)
	if err := dropDeadUsers(ctx, client, marks, &user); err != nil {
		return nil, err
	}
	own, _ := markOf(&user)
	var others []string
	for key, name := range marks {
		if strings.HasPrefix(key, usedByPrefix) && key != own {
			others = append(others, name)
		}
	}
	slices.Sort(others)
	return others, nil
}

// dropDeadUsers removes the marks of users, other than user, that are gone or
// are being deleted. A mark that cannot be looked up stays.
func dropDeadUsers(ctx context.Context, client dynamic.Interface, annotations map[string]string, user *crds.User) error {
	own, _ := markOf(user)
	for key, value := range annotations {
		uid, marked := strings.CutPrefix(key, usedByPrefix)
		resource, name, _ := strings.Cut(value, "/")
		if !marked || key == own || name == "" || !slices.Contains(kinds.ClusterScoped(), resource) {
			continue
		}
		live, err := kube.Find[metav1.PartialObjectMetadata](ctx, UsersOf(client, resource), name)
		if err != nil {
			return kube.Error(err, "reading "+value)
		}
		if live == nil || string(live.UID) != uid || live.DeletionTimestamp != nil {
			delete(annotations, key)
		}
	}
	return nil
}

func markOf(user *crds.User) (key, value string) {
	if user == nil {
		return usedByPrefix + commandLine, commandLine
	}
	return usedByPrefix + string(user.UID), user.Resource + "/" + user.Name
}

// UsersOf is the client of one of the kinds that use CRDs.
func UsersOf(client dynamic.Interface, resource string) dynamic.ResourceInterface {
	return client.Resource(schema.GroupVersionResource{Group: v1alpha1.Group, Version: v1alpha1.Version, Resource: resource})
}

func schemaHash(crd *apiextensionsv1.CustomResourceDefinition) string {
	schemas := map[string]*apiextensionsv1.CustomResourceValidation{}
	for _, version := range crd.Spec.Versions {
		schemas[version.Name] = version.Schema
	}
	// What was decoded from JSON encodes again.
	text, _ := json.Marshal(schemas)
	return crds.Digest(text)[:16]
}

// AdoptCommand hands CRDs to davit, whichever tool has claimed them.
func AdoptCommand(names []string) string {
	labels, annotations := map[string]any{CreatedLabel: "true"}, map[string]any{placeholderAnnotation: nil}
	for _, key := range trackingKeys {
		labels[key], annotations[key] = nil, nil
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}})
	return "kubectl patch crd " + strings.Join(names, " ") + " --type=merge -p '" + string(patch) + "'"
}
