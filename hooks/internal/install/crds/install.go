package crds

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const establishTimeout = time.Minute

// Action is what a run does to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "change"
	Leave  Action = "leave"
)

// Installer writes the CRDs of one user.
type Installer struct {
	Client dynamic.Interface
	User   *crds.User
	// Adopt takes over the CRDs that someone else installed.
	Adopt bool
	// Migrate lets a CRD drop a stored version, by writing its objects again first.
	Migrate bool
	// Helm is the release of the CRDs that a chart's templates have rendered.
	Helm types.NamespacedName
	Log  *slog.Logger
}

// Change is the plan for one CRD.
type Change struct {
	v1alpha1.CRDStatus
	Action Action
	// Adopted says that the CRD was someone else's.
	Adopted bool
	// Migrates are the stored versions whose objects are written again before the CRD drops them.
	Migrates []string

	source definition
	// spec is what the CRD will have, without its schemas.
	spec apiextensionsv1.CustomResourceDefinitionSpec
	// body is what to write, with the resourceVersion that it was made from.
	body []byte
	// narrowed says that the new schema lacks a field of the old one.
	narrowed bool
	// established says that the CRD was served when it was read.
	established bool
}

// Check plans the CRDs among a release's documents, and tries each with a dry run.
func (in Installer) Check(ctx context.Context, documents []Document) ([]Change, error) {
	var found collection
	for _, document := range documents {
		if err := found.add(document); err != nil {
			return nil, crds.InvalidCRD.Errorf("%w", err)
		}
	}
	return in.check(ctx, found.definitions)
}

// CheckSources is Check for the sources in a spec's crds.
func (in Installer) CheckSources(ctx context.Context, sources []crds.Source) ([]Change, error) {
	found, err := load(ctx, in.Client, crds.Input{User: in.User, Sources: sources})
	if err != nil {
		return nil, err
	}
	return in.check(ctx, found.definitions)
}

func (in Installer) check(ctx context.Context, definitions []definition) ([]Change, error) {
	changes := make([]Change, len(definitions))
	incompatible := make([]string, len(definitions))
	err := inParallel(len(changes), func(i int) error {
		changes[i].source = definitions[i]
		err := kube.RetryRaces(ctx, func() error {
			if err := in.plan(ctx, &changes[i]); err != nil {
				return err
			}
			return in.write(ctx, changes[i], []string{metav1.DryRunAll})
		})
		if err != nil && task.FailureOf(err) == crds.Incompatible {
			incompatible[i], err = err.Error(), nil
		}
		return err
	})
	if incompatible = slices.DeleteFunc(incompatible, func(text string) bool { return text == "" }); err == nil && len(incompatible) > 0 {
		err = crds.Incompatible.Errorf("%s", strings.Join(incompatible, "; "))
	}
	return changes, err
}

// Apply makes the changes, and returns once the CRDs are Established. With an error it still returns
// the CRDs that it got through. Each write is conditional on what was read, so a CRD that someone
// else creates or changes meanwhile is judged again.
func (in Installer) Apply(ctx context.Context, changes []Change) ([]v1alpha1.CRDStatus, error) {
	statuses := make([]v1alpha1.CRDStatus, len(changes))
	err := inParallel(len(changes), func(i int) error {
		change := &changes[i]
		err := kube.RetryRaces(ctx, func() error {
			if change.Action == "" {
				if err := in.plan(ctx, change); err != nil {
					return err
				}
			}
			err := in.migrate(ctx, change)
			if err == nil {
				err = in.write(ctx, *change, nil)
			}
			if err != nil {
				change.Action = ""
			}
			return err
		})
		if err == nil {
			statuses[i] = change.CRDStatus
			in.Log.Info(string(change.Action), "crd", change.Name, "origin", change.Origin)
		}
		return err
	})
	statuses = slices.DeleteFunc(statuses, func(status v1alpha1.CRDStatus) bool { return status.Name == "" })
	if err != nil {
		return statuses, err
	}
	return statuses, inParallel(len(changes), func(i int) error {
		if changes[i].Action == Leave && changes[i].established {
			return nil
		}
		return awaitEstablished(ctx, in.Client, changes[i].Name)
	})
}

// plan fills in a change from its source and the live CRD.
func (in Installer) plan(ctx context.Context, change *Change) error {
	source := change.source
	*change = Change{CRDStatus: v1alpha1.CRDStatus{Name: source.name}, Action: Leave, source: source}
	wanted, err := source.decode()
	if err != nil {
		return crds.InvalidCRD.Errorf("%w", err)
	}
	live, err := kube.Find[apiextensionsv1.CustomResourceDefinition](ctx, in.Client.Resource(Resource), source.name)
	if err != nil {
		return kube.Error(err, "reading CRD "+source.name)
	}
	change.established = live != nil && conditionOf(live.Status, apiextensionsv1.Established).Status == apiextensionsv1.ConditionTrue
	switch {
	case live == nil && source.keep:
		return crds.Unavailable.Errorf("CRD %s was deleted during this run", source.name)
	case live == nil:
	case live.DeletionTimestamp != nil:
		return crds.StillTerminating.Errorf("CRD %s is being deleted", live.Name)
	case OriginOf(live) == v1alpha1.CRDForeign && !in.Adopt && (!source.templated || HelmReleaseOf(live) != in.Helm):
		change.Origin, change.Differs = v1alpha1.CRDForeign, !source.keep && differs(live, wanted)
		change.spec = outline(live)
		return nil
	case OriginOf(live) == v1alpha1.CRDForeign:
		change.Adopted = true
	}
	desired, err := in.desired(ctx, live, wanted, source)
	if err != nil {
		return err
	}
	if live != nil && !equality.Semantic.DeepEqual(live.Spec, desired.Spec) {
		if err := in.protectStored(ctx, change, live, desired); err != nil {
			return err
		}
	}
	change.Origin, change.SHA256, change.spec = OriginOf(desired), source.sha256, outline(desired)
	switch {
	case live == nil:
		change.Action = Create
	case len(change.Migrates) == 0 && equality.Semantic.DeepEqual(live, desired):
		return nil
	default:
		change.Action = Update
	}
	change.body, err = json.Marshal(desired)
	return err
}

func (in Installer) write(ctx context.Context, change Change, dryRun []string) error {
	if change.Action == Leave {
		return nil
	}
	object := &unstructured.Unstructured{}
	err := object.UnmarshalJSON(change.body)
	switch {
	case err != nil:
	case change.Action == Create:
		_, err = in.Client.Resource(Resource).Create(ctx, object, metav1.CreateOptions{FieldManager: kube.FieldManager, DryRun: dryRun})
	default:
		_, err = in.Client.Resource(Resource).Update(ctx, object, metav1.UpdateOptions{FieldManager: kube.FieldManager, DryRun: dryRun})
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return crds.InvalidCRD.Errorf("%s: %w", change.source.where, err)
	}
	return kube.Error(err, "writing CRD "+change.Name)
}

func awaitEstablished(ctx context.Context, client dynamic.Interface, name string) error {
	var established apiextensionsv1.CustomResourceDefinitionCondition
	served, err := retry.Until(ctx, time.Now().Add(establishTimeout), 250*time.Millisecond, func() (bool, error) {
		live, err := kube.Find[unstructured.Unstructured](ctx, client.Resource(Resource), name)
		if live == nil || err != nil {
			return false, kube.Error(err, "reading CRD "+name)
		}
		delete(live.Object, "spec") // It is large, and costly to convert.
		crd, err := kube.As[apiextensionsv1.CustomResourceDefinition](live)
		if err != nil {
			return false, err
		}
		if names := conditionOf(crd.Status, apiextensionsv1.NamesAccepted); names.Status == apiextensionsv1.ConditionFalse {
			return false, crds.NotEstablished.Errorf("CRD %s shares a name with another CRD: %s", name, names.Message)
		}
		established = conditionOf(crd.Status, apiextensionsv1.Established)
		return established.Status == apiextensionsv1.ConditionTrue, nil
	})
	if !served && err == nil {
		why := strings.TrimRight(": "+established.Reason+": "+established.Message, ": ")
		return crds.NotEstablished.Errorf("CRD %s is not Established after %s%s", name, establishTimeout, why)
	}
	return err
}

func conditionOf(
	status apiextensionsv1.CustomResourceDefinitionStatus, name apiextensionsv1.CustomResourceDefinitionConditionType,
) (found apiextensionsv1.CustomResourceDefinitionCondition) {
	for _, condition := range status.Conditions {
		if condition.Type == name {
			found = condition
		}
	}
	return found
}
