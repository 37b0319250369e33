package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
)

const bindingsWithin = 2 * time.Minute

// PlanBindings follows adoptions that were made. A class writes no BucketBinding until it has
// its own children back, so the bindings' turn comes only then.
func PlanBindings(ctx context.Context, client *kube.Client, made []Adoption) ([]Adoption, error) {
	var bindings []types.UID
	var failed []error
	for _, adoption := range made {
		if adoption.class != "" {
			written, err := awaitBindings(ctx, client, adoption.class)
			bindings, failed = append(bindings, written...), append(failed, err)
		}
	}
	if len(bindings) == 0 {
		return nil, errors.Join(failed...)
	}
	adoptions, err := Plan(ctx, client, status.Query{Kind: kinds.Find(composite.BucketBindings.Kind)})
	adoptions = slices.DeleteFunc(adoptions, func(adoption Adoption) bool { return !slices.Contains(bindings, adoption.UID) })
	return adoptions, errors.Join(append(failed, err)...)
}

// awaitBindings returns a class's bindings, once there is one for each Bucket that it counts.
func awaitBindings(ctx context.Context, client *kube.Client, name string) (uids []types.UID, err error) {
	classes := kube.Of(client, kinds.Find(classKind).Parent, "")
	complete, err := retry.Until(ctx, time.Now().Add(bindingsWithin), time.Second, func() (bool, error) {
		class, err := kube.Find[v1alpha1.BucketClass](ctx, classes, name)
		if class == nil {
			return true, err
		}
		all, err := kube.List[v1alpha1.BucketBinding](ctx, client, composite.BucketBindings, "", metav1.ListOptions{})
		uids = nil
		for _, binding := range all {
			if binding.Spec.ClassName == name {
				uids = append(uids, binding.UID)
			}
		}
		return class.Status.ObservedGeneration == class.Generation && len(uids) >= int(class.Status.Buckets), err
	})
	if err == nil && !complete {
		err = fmt.Errorf("BucketClass %s has not written all its bindings; once it is Ready, run davit adopt again", name)
	}
	return uids, err
}
