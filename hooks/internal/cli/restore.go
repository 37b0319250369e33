package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

var restores = composite.Namespaced("ArgoCDRestore", "argocdrestores")

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore EXPORT|LOCATION",
		Short: "Show what a backup of Argo CD would change, ask, and restore it",
		Long: "Make a dry run, show its changes and ask. Then create an ArgoCDRestore under a new name, and show its progress.\n" +
			"A location is s3://BUCKET/PATH, azure://CONTAINER/PATH, gs://BUCKET/PATH or pvc://CLAIM/PATH.\n" +
			"It exits 0 if the restore succeeded, and 1 if it failed or you said no.",
		Example: "  davit restore nightly -n argocd --include application/shop\n" +
			"  davit restore s3://backups/production --secret backup-credentials -n scratch --drill",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one ArgoCDExport or one location; usage: %s", cmd.UseLine())
			}
			return nil
		},
	}
	cluster, fields := bindCluster(cmd), bindRestore(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	onlyLook := cmd.Flags().Bool("dry-run", false, "stop after the dry run")
	timeout := cmd.Flags().Duration("timeout", 0, "stop waiting for each of the two runs after this long; 0 waits for ever")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := fields.specFor(args[0])
		if err != nil {
			return err
		}
		client, namespace, err := cluster.Connect()
		if err != nil {
			return err
		}
		r := restorer{kube.Of(client, restores, namespace), *timeout, cmd.OutOrStdout()}
		spec.DryRun = true
		plan, err := r.run(cmd.Context(), spec)
		if plan != nil {
			printChanges(r.out, plan)
		}
		switch {
		case err != nil || *onlyLook:
			return err
		case !*yes && !agrees(cmd, namespace):
			return errors.New("nothing was restored; to restore without being asked, give --yes")
		}
		// A backup that is made meanwhile is not the one that was shown.
		spec.DryRun, spec.Backup = false, plan.Backup
		_, err = r.run(cmd.Context(), spec)
		return err
	}
	return cmd
}

func agrees(cmd *cobra.Command, namespace string) bool {
	fmt.Fprintf(cmd.ErrOrStderr(), "Restore this into namespace %s? [y/N] ", namespace)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-cmd.Context().Done():
		return false
	}
}

func printChanges(out io.Writer, plan *v1alpha1.RestoreResult) {
	var text strings.Builder
	fmt.Fprintf(&text, "A restore of %s would create %d, update %d, leave %d unchanged and prune %d.\n", plan.Backup, plan.Created, plan.Updated, plan.Unchanged, plan.Pruned)
	for _, change := range plan.Changes {
		fmt.Fprintf(&text, "  %s %s\n", change.Action, change.Object)
		for _, field := range change.Fields {
			fmt.Fprintf(&text, "      %s\n", field)
		}
	}
	if more := int(plan.Created+plan.Updated+plan.Pruned) - len(plan.Changes); more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	if !plan.Verified {
		text.WriteString("The backup is unverified: it has no manifest.\n")
	}
	for _, note := range plan.Notes {
		text.WriteString(note + "\n")
	}
	fmt.Fprint(out, composite.Printable(text.String()))
}

// restorer runs restores in one namespace.
type restorer struct {
	restores dynamic.ResourceInterface
	timeout  time.Duration
	out      io.Writer
}

// run creates a restore and waits for its end. It deletes a dry run afterwards.
func (r restorer) run(ctx context.Context, spec v1alpha1.ArgoCDRestoreSpec) (result *v1alpha1.RestoreResult, err error) {
	prefix := "restore-" + time.Now().UTC().Format("20060102-1504") + "-"
	if spec.DryRun {
		prefix = "dry-run-"
	}
	object, err := kube.Unstructured(&v1alpha1.ArgoCDRestore{
		TypeMeta: metav1.TypeMeta{APIVersion: restores.APIVersion, Kind: restores.Kind}, ObjectMeta: metav1.ObjectMeta{Name: prefix + rand.String(5)}, Spec: spec,
	})
	if err != nil {
		return nil, err
	}
	delete(object.Object, "status")
	name := object.GetName()
	if _, err := r.restores.Create(ctx, object, metav1.CreateOptions{FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationStrict}); err != nil {
		return nil, kube.Error(err, "creating an ArgoCDRestore")
	}
	if spec.DryRun {
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			err = errors.Join(err, kube.Error(kube.IgnoreNotFound(r.restores.Delete(ctx, name, metav1.DeleteOptions{})), "deleting ArgoCDRestore "+name))
		}()
	}
	fmt.Fprintf(r.out, "%s  Created ArgoCDRestore %s.\n", time.Now().Format(time.TimeOnly), name)
	shown := ""
	err = within(ctx, r.timeout, "ArgoCDRestore "+name+" has not ended", func(ctx context.Context) error {
		return retry.Forever(ctx, runInterval, func(ctx context.Context) (bool, error) {
			restore, err := kube.Find[v1alpha1.ArgoCDRestore](ctx, r.restores, name)
			switch {
			case kube.Passing(err):
				return false, nil
			case restore == nil:
				return false, cmp.Or(err, errors.New("someone has deleted it"))
			}
			ready := meta.FindStatusCondition(restore.Status.Conditions, v1alpha1.ConditionReady)
			if ready == nil {
				return false, nil
			}
			result = restore.Status.Result
			done := ready.Status == metav1.ConditionTrue
			if reason := v1alpha1.Reason(ready.Reason); !done && reason != v1alpha1.ReasonProgressing {
				return true, failureOfRestore(restore, ready)
			}
			if ready.Message != shown && (!done || !spec.DryRun) && (!done || result != nil) {
				shown = ready.Message
				fmt.Fprintf(r.out, "%s  %s\n", time.Now().Format(time.TimeOnly), composite.Printable(shown))
			}
			return done && result != nil, nil
		})
	})
	return result, err
}

func failureOfRestore(restore *v1alpha1.ArgoCDRestore, ready *metav1.Condition) error {
	if restore.Spec.DryRun {
		return fmt.Errorf("nothing was restored, since the dry run ended with %s: %s", ready.Reason, ready.Message)
	}
	return fmt.Errorf("%s: %s\nArgoCDRestore %s stays, and may be tried again; delete it if you no longer want it", ready.Reason, ready.Message, restore.Name)
}
