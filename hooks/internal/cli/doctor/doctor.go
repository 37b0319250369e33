// Package doctor checks an installation of davit, and gives each fault its fix.
// It changes nothing in the cluster.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

// Severity is how much a finding matters.
type Severity string

// Only Error fails the command. Skipped is a check that could not be made.
const (
	OK      Severity = "ok"
	Skipped Severity = "skipped"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Finding is one result of a check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix,omitempty"`
}

// Report is what all checks found.
type Report struct {
	Findings []Finding `json:"findings"`
	// Starting says that Metacontroller has yet to start controllers that were just installed.
	// Their warnings usually clear by themselves within StartGrace.
	Starting bool `json:"-"`
}

// Count returns the number of findings of one severity.
func (r Report) Count(severity Severity) (count int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Text writes the report for a terminal.
func (r Report) Text() string {
	var out strings.Builder
	for _, finding := range r.Findings {
		fmt.Fprintf(&out, "%-8s%-16s%s\n", finding.Severity, finding.Check, strings.Join(strings.Fields(finding.Message), " "))
		if finding.Fix != "" {
			fmt.Fprintf(&out, "%24s%s\n", "fix: ", finding.Fix)
		}
	}
	return composite.Printable(out.String())
}

// reinstall is the fix for whatever the manifests create.
const reinstall = "install davit again as you did before (helm upgrade, make deploy, or kubectl apply of install.yaml)"

// oldestKubernetes is the first release with ValidatingAdmissionPolicy in v1.
var oldestKubernetes = version.MajorMinor(1, 30)

// doctor holds what earlier checks learned for later ones.
type doctor struct {
	client    *kube.Client
	namespace string
	now       time.Time
	check     string
	findings  []Finding
	starting  bool

	// metacontrollers is empty if none was found.
	metacontrollers []workload
	// controllers is nil if they could not be read.
	controllers []controller
	// parents holds the resources of each kind.
	parents map[string][]cluster.Parent
}

// Run makes all checks. Resources are looked for in namespace or, if that is empty, in all.
func Run(ctx context.Context, client *kube.Client, namespace string, now time.Time) Report {
	e := &doctor{client: client, namespace: namespace, now: now, parents: map[string][]cluster.Parent{}}
	e.run(ctx, "kubernetes", e.kubernetes)
	if e.findings[0].Severity != OK {
		return Report{Findings: e.findings}
	}
	e.run(ctx, "metacontroller", e.metacontroller)
	e.run(ctx, "crds", e.crds)
	e.run(ctx, "controllers", e.compositeControllers)
	e.run(ctx, "rights", e.rights)
	e.run(ctx, "hooks", e.hooks)
	e.run(ctx, "admission", e.admission)
	e.run(ctx, "removal", e.removalGuard)
	e.run(ctx, "worker-rights", e.workerRights)
	e.run(ctx, "resources", e.resources)
	e.run(ctx, "foreign-crds", e.foreignCRDs)
	e.run(ctx, "argo-rollouts", e.rolloutsCRDs)
	e.run(ctx, "stand-ins", e.standIns)
	e.run(ctx, "versions", e.versions)
	return Report{Findings: e.findings, Starting: e.starting}
}

// run makes one check, which returns what to say if it finds no error, or "" if it does not apply.
func (e *doctor) run(ctx context.Context, name string, check func(context.Context) (string, error)) {
	e.check = name
	before := len(e.findings)
	healthy, err := check(ctx)
	switch {
	case apierrors.IsForbidden(err) && before > 0:
		e.add(Skipped, err.Error(), "run davit doctor as a cluster administrator")
	case err != nil:
		e.add(Error, err.Error(), "check that `kubectl version` reaches the server with the same flags, and try again")
	case healthy != "" && !slices.ContainsFunc(e.findings[before:], func(f Finding) bool { return f.Severity == Error }):
		e.findings = slices.Insert(e.findings, before, Finding{Check: name, Severity: OK, Message: healthy})
	}
}

func (e *doctor) add(severity Severity, message, fix string) {
	e.findings = append(e.findings, Finding{e.check, severity, message, fix})
}

func (e *doctor) kubernetes(ctx context.Context) (string, error) {
	info, err := kube.Get[apiversion.Info](ctx, e.client, "/version")
	if err != nil {
		return "", err
	}
	if running, err := version.ParseGeneric(info.GitVersion); err == nil && running.LessThan(oldestKubernetes) {
		e.add(Error, info.GitVersion+" lacks the admission policies that guard davit's kinds",
			fmt.Sprintf("upgrade the cluster to %s or later", oldestKubernetes))
	}
	return info.GitVersion, nil
}

// some names the first few of many.
func some(names []string) string {
	const shown = 7
	return composite.Some(names, shown)
}
