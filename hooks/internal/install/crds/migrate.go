package crds

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/crds"
)

// storageSwitch is how long each API server may go on storing objects in a CRD's earlier storage version.
const storageSwitch = 7 * time.Second

// canConvert tells whether the stored objects can be written in the new storage version before the program is upgraded.
// If a webhook converts them, the one that runs now must know that version.
func canConvert(live, desired *apiextensionsv1.CustomResourceDefinition) bool {
	if version := versionOf(live, storageVersion(desired)); version != nil && version.Served {
		return true
	}
	return storageVersion(desired) != "" && webhookOf(live) == nil && webhookOf(desired) == nil
}

func migrationAdvice(live, desired *apiextensionsv1.CustomResourceDefinition) string {
	if canConvert(live, desired) {
		return " (an OperatorInstall with spec.migrateStoredVersions migrates its objects)"
	}
	return fmt.Sprintf(" (first install a release that also serves %s, so that its webhook can convert the objects)", storageVersion(desired))
}

// storingIn returns the live CRD, changed so that it serves and stores the storage version of another.
func storingIn(live, desired *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	interim, target := live.DeepCopy(), storageVersion(desired)
	if versionOf(interim, target) == nil {
		interim.Spec.Versions = append(interim.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: target})
	}
	version := versionOf(interim, target)
	if webhookOf(live) == nil {
		*version = *versionOf(desired, target)
	}
	version.Served = true
	for i := range interim.Spec.Versions {
		interim.Spec.Versions[i].Storage = interim.Spec.Versions[i].Name == target
	}
	return interim
}

// migrated returns the two CRDs whose schemas show what a migration would lose.
func migrated(live, desired *apiextensionsv1.CustomResourceDefinition) (before, after *apiextensionsv1.CustomResourceDefinition) {
	before, after = live.DeepCopy(), desired.DeepCopy()
	if webhookOf(live) != nil {
		before.Status.StoredVersions = []string{storageVersion(desired)}
	} else {
		after.Spec.Conversion = nil
	}
	return before, after
}

// migrate writes all objects of a CRD again in the new storage version, and then plans the change anew.
// A run that is killed on the way leaves the old versions listed, so the next one starts over.
func (in Installer) migrate(ctx context.Context, change *Change) error {
	if len(change.Migrates) == 0 {
		return nil
	}
	wanted, err := change.source.decode()
	if err != nil {
		return err
	}
	definitions := in.Client.Resource(Resource)
	live, err := kube.Find[apiextensionsv1.CustomResourceDefinition](ctx, definitions, change.Name)
	if live == nil {
		return cmp.Or(kube.Error(err, "reading CRD "+change.Name), crds.StillTerminating.Errorf("CRD %s was deleted during this run", change.Name))
	}
	interim := *change
	if interim.body, err = json.Marshal(storingIn(live, wanted)); err != nil {
		return err
	}
	if err := in.write(ctx, interim, nil); err != nil {
		return err
	}
	if err := retry.Pause(ctx, storageSwitch); err != nil {
		return err
	}

	target := storageVersion(wanted)
	objects := in.Client.Resource(schema.GroupVersionResource{Group: live.Spec.Group, Version: target, Resource: live.Spec.Names.Plural})
	err = kube.Each(ctx, objects, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
		// The API server stores an object again if its encoding changes, even for a patch that changes nothing.
		_, err := objects.Namespace(object.GetNamespace()).Patch(ctx, object.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
		return kube.Error(kube.IgnoreNotFound(err), "writing "+object.GetNamespace()+"/"+object.GetName()+" again")
	})
	if err != nil {
		return crds.Incompatible.Errorf("migrating the objects of CRD %s to %s: %w", change.Name, target, err)
	}
	patch := fmt.Appendf(nil, `{"status": {"storedVersions": [%q]}}`, target)
	if _, err := definitions.Patch(ctx, change.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager}, "status"); err != nil {
		return kube.Error(err, "recording the migration of CRD "+change.Name)
	}
	in.Log.Info("migrated", "crd", change.Name, "from", change.Migrates, "to", target)
	return in.plan(ctx, change)
}
