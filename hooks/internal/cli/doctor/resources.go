package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
)

const (
	// syncGrace is how long a change may wait in Metacontroller's queue.
	syncGrace = 30 * time.Second
	// deletionGrace is how long a deletion that is being served passes without remark.
	deletionGrace = 5 * time.Minute
	// maxFindings keeps a fault of the whole installation from being told once for each resource.
	maxFindings = 10

	finalizerPrefix = "metacontroller.io/compositecontroller-"
)

func (e *doctor) resources(ctx context.Context) (string, error) {
	events, err := cluster.LatestEvents(ctx, e.client, e.namespace, "type=Warning,involvedObject.apiVersion="+v1alpha1.APIVersion)
	if err != nil {
		return "", err
	}
	var findings []Finding
	total, ready := 0, 0
	for _, kind := range kinds.All() {
		if kind.Parent.Cluster && e.namespace != "" {
			continue
		}
		parents, err := kube.List[cluster.Parent](ctx, e.client, kind.Parent, e.namespace, metav1.ListOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
		e.parents[kind.Parent.Kind] = parents
		for _, parent := range parents {
			if total++; parent.Synced() && parent.Holds(v1alpha1.ConditionReady) != nil {
				ready++
			}
			if severity, message, fix := e.judge(kind, &parent, events[parent.UID]); severity != OK {
				findings = append(findings, Finding{e.check, severity, message, fix})
			}
		}
	}

	// "error" sorts before "warning".
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	e.findings = append(e.findings, findings[:min(len(findings), maxFindings)]...)
	if len(findings) > maxFindings {
		e.add(findings[maxFindings].Severity, fmt.Sprintf("%d more resources have faults", len(findings)-maxFindings), "list them: kubectl get davit --all-namespaces")
	}
	return fmt.Sprintf("%d of %d are Ready", ready, total), nil
}

// judge takes the latest warning about the parent, which may be empty.
func (e *doctor) judge(kind *composite.Controller, parent *cluster.Parent, event corev1.Event) (severity Severity, message, fix string) {
	ref := kind.Parent.Plural + "." + v1alpha1.Group + "/" + parent.Name
	name, status := ref, "davit status "+ref
	if parent.Namespace != "" {
		name, status = ref+" in "+parent.Namespace, status+" -n "+parent.Namespace
	}
	unserved := e.controllers != nil && !e.serves(kind)
	waited := e.now.Sub(parent.Changed())
	failing := parent.FailsWith(event)

	cause, fix := "", "mend the errors above; if there are none, restart Metacontroller"
	switch {
	case unserved:
		cause, fix = ": its kind has no controller", "switch the kind on, or "+reinstall
	case failing:
		cause, fix = ": "+event.Message, syncFix(event.Message)
	}
	overdue := unserved || !parent.Synced() && (failing || waited > syncGrace)

	finalizer := slices.IndexFunc(parent.Finalizers, func(name string) bool { return strings.HasPrefix(name, finalizerPrefix) })
	stalled := parent.Holds(v1alpha1.ConditionStalled)
	switch {
	case parent.DeletionTimestamp != nil && finalizer >= 0 && overdue:
		return Error, fmt.Sprintf("%s has hung on its finalizer for %s%s", name, duration.HumanDuration(e.now.Sub(parent.DeletionTimestamp.Time)), cause),
			fmt.Sprintf(`%s. Or skip davit's clean-up: %s patch %s --type=json -p '[{"op":"remove","path":"/metadata/finalizers/%d"}]'`,
				fix, composite.Kubectl(parent.Namespace), ref, finalizer)
	case overdue && parent.DeletionTimestamp == nil && parent.Status.ObservedGeneration <= 0:
		return Error, name + " was never synced" + cause, fix
	case overdue && parent.DeletionTimestamp == nil:
		return Error, name + " is no longer synced" + cause, fix
	case stalled != nil:
		return Warning, fmt.Sprintf("%s is stalled with %s: %s", name, stalled.Reason, stalled.Message), "do as it says, or see more with: " + status
	case parent.DeletionTimestamp != nil && waited > deletionGrace:
		return Warning, fmt.Sprintf("%s has waited %s for %s", name, duration.HumanDuration(waited), strings.Join(parent.Finalizers, ", ")), "see what is left: " + status
	case failing:
		return Warning, name + " is not Ready, and a sync failed" + cause, fix
	}
	return OK, "", ""
}

// syncFix reads the cause from the text of Metacontroller's event, which has no codes.
func syncFix(message string) string {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(message, word) })
	}
	switch {
	case says("x509", "HTTP response to HTTPS client", "HTTP request to an HTTPS server"):
		return "make the controllers' scheme and CA fit the server's certificate (the chart's tls values), then restart Metacontroller"
	case says("bearer token"):
		return "restart Metacontroller: it reads the token only when a controller starts"
	case says("dial tcp", "deadline exceeded"):
		return "mend the errors above; if there are none, let Metacontroller's pods reach the hooks' Service (network policies, mesh, DNS)"
	case says("forbidden"):
		return "lift the quota or policy that it names, or give Metacontroller that right"
	}
	return "mend what the message names; Metacontroller tries again by itself"
}
