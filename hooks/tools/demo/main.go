// Command demo backs up and restores a sample Argo CD with the real server and the real
// workers. It plays the part of a cluster itself, and talks only to loopback.
//
//	demo BIN-DIR
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

//go:embed sample.yaml
var sample string

const preface = `Real:      davit-hooks, which answers each sync, and davit, which runs each Job.
Simulated: the Kubernetes API, Metacontroller and S3, all inside this program.
           No pod runs: a Deployment counts as ready once it is asked for.
           Nothing is downloaded: the demo brings small CRDs of its own.
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo BIN-DIR")
		os.Exit(2)
	}
	if err := demo(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context, bin string) error {
	c, err := startCluster(ctx, bin)
	if err != nil {
		return err
	}
	defer c.stop()
	if err := c.load(strings.ReplaceAll(sample, "$ENDPOINT", c.s3.URL)); err != nil {
		return err
	}

	c.addSmallCRDs()

	fmt.Print(preface)
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Bootstrap Argo CD, beside a sample Application", c.applying("ArgoCDBootstrap")},
		{"Create a bucket", c.applying("Bucket")},
		{"Back up Argo CD into it", c.applying("ArgoCDExport")},
		{"Verify the backup, as you could with no cluster", c.verify},
		{"Lose the Application, and restore it", c.loseAndRestore},
		{"Install an operator", c.applying("OperatorInstall")},
		{"Run Argo Rollouts for the whole cluster", c.applying("ClusterRolloutManager")},
		{"Or delete that, and run it for one namespace", c.narrowRollouts},
	} {
		fmt.Printf("\n%d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	fmt.Println("\nAll resources became Ready. They are in hooks/tools/demo/sample.yaml.")
	return nil
}

func (c *cluster) applying(kind string) func(context.Context) error {
	return func(ctx context.Context) error { return c.apply(ctx, kind) }
}

func (c *cluster) verify(ctx context.Context) error {
	secret, err := c.mountSecret("argocd", "backups")
	if err != nil {
		return err
	}
	fmt.Println("   $ davit backup verify s3://backups/")
	out, err := c.davit(ctx, nil, "backup", "verify", "--secret-dir="+secret, "--endpoint="+c.s3.URL, "s3://backups/")
	say(out)
	return err
}

func (c *cluster) loseAndRestore(ctx context.Context) error {
	const shop = "argocd/applications/shop"
	before := gjson.Get(c.api.Object(shop), "spec")
	c.api.Remove(shop)
	say("Application shop is deleted.")
	if err := c.apply(ctx, "ArgoCDRestore"); err != nil {
		return err
	}
	if after := gjson.Get(c.api.Object(shop), "spec"); !after.Exists() || after.Raw != before.Raw {
		return errors.New("the restore did not bring Application shop back as it was")
	}
	say("Application shop is back, with the same spec.")
	return nil
}

func (c *cluster) narrowRollouts(ctx context.Context) error {
	c.api.Remove("/clusterrolloutmanagers/cluster")
	if err := c.ensureRolloutsCRDs(ctx); err != nil {
		return err
	}
	return c.apply(ctx, "RolloutManager")
}

// say prints text below a step's title, one sentence on each line.
func say(text string) {
	for line := range strings.Lines(strings.ReplaceAll(text, ". ", ".\n")) {
		fmt.Println("   " + strings.TrimSpace(line))
	}
}
