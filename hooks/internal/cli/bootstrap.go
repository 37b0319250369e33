package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"

	jobs "github.com/davit-dev/davit/hooks/internal/jobs/bootstrap"
	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

func bootstrapGroup() group {
	return group{workers: []*cobra.Command{
		bootstrapWorker(bootstrap.SeedWorker, "Create Argo CD's settings, keys, projects and root Application", jobs.Cluster.Seed),
		bootstrapWorker(bootstrap.WatchWorker, "Restore what a bootstrapped Argo CD has lost, and report on it", jobs.Cluster.Watch),
		bootstrapWorker(bootstrap.ReleaseWorker, "Release Argo CD's objects to Git or to the Argo CD operator", jobs.Cluster.Release),
	}}
}

func bootstrapWorker[Input any](name, short string, run func(jobs.Cluster, context.Context, Input) error) *cobra.Command {
	return workerCommand(name, short, func(ctx context.Context, invocation worker.Invocation, log *slog.Logger) error {
		if len(invocation.Input) == 0 {
			return task.InvalidInput.Errorf("this worker needs a document in --input; `davit render` shows one in the Job's annotation %s", task.InputAnnotation)
		}
		var input Input
		if err := invocation.Decode(&input); err != nil {
			return err
		}
		config, err := worker.RESTConfig()
		if err != nil {
			return err
		}
		config.Timeout = 30 * time.Second
		client, err := dynamic.NewForConfig(config)
		if err != nil {
			return fmt.Errorf("making a client for the API server: %w", err)
		}
		return run(jobs.Cluster{Client: client, Log: log, Now: time.Now}, ctx, input)
	})
}
