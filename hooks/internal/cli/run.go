package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/cli/local"
	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// runInterval is how often a run is looked at. Only tests change it.
var runInterval = 500 * time.Millisecond

// obstacles keep a run from starting until the user acts.
var obstacles = []v1alpha1.Reason{
	v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonConflict, v1alpha1.ReasonChildMissing, v1alpha1.ReasonChildOutdated,
	v1alpha1.ReasonExportNotFound, v1alpha1.ReasonSourceUnavailable,
}

// obstacleLooks is how often an obstacle is seen before it counts: at first, status may be that of the run before.
const obstacleLooks = 20

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run KIND/NAME",
		Short: "Run a resource's Jobs now, and wait for the result",
		Long: "Give the annotation " + v1alpha1.RunAnnotation + " a new value, and show the progress until that run has ended.\n" +
			"It exits 0 if the run succeeded, and 1 if it failed.",
		Example: "  davit run argocdexports/nightly -n argocd --timeout 30m",
		Args:    cobra.RangeArgs(1, 2),
	}
	flags := bindCluster(cmd)
	timeout := cmd.Flags().Duration("timeout", 0, "stop waiting after this long, while the run goes on; 0 waits for ever")
	here := cmd.Flags().Bool("local", false, "do the Jobs' work on this machine, with your rights, for a cluster in which no Job can start")
	cmd.ValidArgsFunction = completeResources(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := status.ParseQuery(args)
		if err != nil {
			return err
		}
		if query.Name == "" {
			return errors.New("name one resource, such as argocdexports/nightly")
		}
		if !slices.Contains(query.Kind.Children, composite.Jobs) {
			return fmt.Errorf("a %s has no Job to run", query.Kind.Parent.Kind)
		}
		if *here && !query.Kind.Parent.Cluster {
			return fmt.Errorf("--local is for the cluster-scoped kinds; the Jobs of a %s need the Secrets and the network of its namespace", query.Kind.Parent.Kind)
		}
		client, namespace, err := flags.Connect()
		if err != nil {
			return err
		}
		query.Namespace = namespace
		return within(cmd.Context(), *timeout, "the run has not ended", func(ctx context.Context) error {
			run := requestedRun{client: client, query: query, value: time.Now().UTC().Format(time.RFC3339Nano), out: cmd.OutOrStdout()}
			if *here {
				settings, err := cluster.Settings(ctx, client, query.Kind)
				if err != nil {
					return err
				}
				log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
				run.local = &local.Runner{Client: client, Kind: query.Kind, Name: query.Name, Settings: settings, Log: log}
			}
			if err := kube.Annotate(ctx, kube.Of(client, query.Kind.Parent, namespace), query.Name, v1alpha1.RunAnnotation, run.value); err != nil {
				return err
			}
			return run.await(ctx)
		})
	}
	return cmd
}

// requestedRun is one value of the run annotation on one resource.
type requestedRun struct {
	client *kube.Client
	query  status.Query
	value  string
	out    io.Writer
	// local is set if the work is done on this machine.
	local *local.Runner
}

func (r requestedRun) await(ctx context.Context) error {
	fmt.Fprintf(r.out, "%s  Asked for a run of %s %s.\n", time.Now().Format(time.TimeOnly), r.query.Kind.Parent.Kind, r.query.Name)
	shown, blocked, deleting := "", 0, false
	return retry.Forever(ctx, runInterval, func(ctx context.Context) (bool, error) {
		parent, err := kube.Get[cluster.Parent](ctx, r.client, kube.Path(r.query.Kind.Parent, r.query.Namespace), r.query.Name)
		if err == nil && r.local != nil {
			// Its status may be older than the step, and so is judged at the next look.
			if worked, err := r.local.Step(ctx); worked || err != nil {
				deleting, blocked = parent.DeletionTimestamp != nil, 0
				return false, err
			}
		}
		switch {
		case kube.Passing(err):
			return false, nil
		case deleting && apierrors.IsNotFound(err):
			fmt.Fprintf(r.out, "%s  The resource is deleted.\n", time.Now().Format(time.TimeOnly))
			return true, nil
		case err != nil:
			return false, err
		}
		deleting = parent.DeletionTimestamp != nil
		ready := meta.FindStatusCondition(parent.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || !parent.Synced() {
			return false, nil
		}
		handled := parent.Status.LastHandledRun == r.value
		// Until the run is handled, a true Ready is that of the run before.
		if line := ready.Reason + ": " + ready.Message; line != shown && (handled || ready.Status != metav1.ConditionTrue) {
			shown = line
			fmt.Fprintf(r.out, "%s  %s\n", time.Now().Format(time.TimeOnly), composite.Printable(line))
		}

		reason := v1alpha1.Reason(ready.Reason)
		if slices.Contains(obstacles, reason) {
			blocked++
		}
		switch {
		case blocked == obstacleLooks:
			return false, fmt.Errorf("the run cannot start because of %s; it starts by itself once that is mended", reason)
		case !handled && parent.Annotations[v1alpha1.RunAnnotation] != r.value:
			return false, fmt.Errorf("someone changed the annotation %s before this run ended", v1alpha1.RunAnnotation)
		case !handled, reason == v1alpha1.ReasonProgressing, reason == v1alpha1.ReasonDeleting:
		case ready.Status == metav1.ConditionTrue, reason == v1alpha1.ReasonSuspended:
			return true, nil
		default:
			return false, fmt.Errorf("the run ended with %s; `davit status` shows its pods", reason)
		}
		return false, nil
	})
}
