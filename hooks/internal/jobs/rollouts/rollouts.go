// Package rollouts is the worker of a RolloutManager. It reads only what every account may.
package rollouts

import (
	"context"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/rollouts"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

// Worker is `davit job rollouts-crds`.
var Worker = jobs.Implement(rollouts.CheckWorker, "Check that the cluster has the real CRDs of Argo Rollouts", check)

// openAPI is what is read of the API server's description of a group.
type openAPI struct {
	Components struct {
		Schemas map[string]struct {
			Properties struct {
				Spec *struct{} `json:"spec"`
			} `json:"properties"`
		} `json:"schemas"`
	} `json:"components"`
}

func check(ctx context.Context, run jobs.Run[task.NoReport], _ struct{}) error {
	served, err := kube.Get[openAPI](ctx, run.Client, "/openapi/v3/apis/argoproj.io/v1alpha1")
	if kube.IgnoreNotFound(err) != nil {
		return kube.Error(err, "reading the schemas of argoproj.io")
	}
	var missing []string
	for _, crd := range upstream.Rollouts.CRDs {
		if served == nil || served.Components.Schemas["io.argoproj.v1alpha1."+crd.Kind].Properties.Spec == nil {
			missing = append(missing, crd.Name())
		}
	}
	if len(missing) > 0 {
		return rollouts.CRDsMissing.Errorf("these CRDs are missing, or accept any field: %s", strings.Join(missing, ", "))
	}
	return nil
}
