// Package local does the work of a resource's Jobs on the user's machine, with the user's rights.
// It asks the server's own code which Job is due, so the Job need not exist.
package local

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/table"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// Runner works for one cluster-scoped resource. A namespaced one is a tenant's, and must not get the user's rights.
type Runner struct {
	Client   *kube.Client
	Kind     *composite.Controller
	Name     string
	Settings *pod.Settings
	Log      *slog.Logger

	// done names the Jobs whose work has been done.
	done []string
}

// Step does the work of the Job that is due and has not started, if there is one, and tells the resource.
func (r *Runner) Step(ctx context.Context) (worked bool, err error) {
	parents := kube.Of(r.Client, r.Kind.Parent, "")
	parent, err := parents.Get(ctx, r.Name, metav1.GetOptions{})
	if err != nil {
		return false, kube.IgnoreNotFound(err)
	}
	request, err := observe(ctx, r.Client, r.Kind, parent, r.Settings)
	if err != nil {
		return false, err
	}
	response, err := r.Kind.Sync(request, r.Settings, time.Now())
	if err != nil || response.Due == nil {
		return false, err
	}
	r.Log.Info("doing the work of a Job here", "job", response.Due.Name)
	if err := r.work(ctx, response.Due); err != nil {
		return false, fmt.Errorf("the work of Job %s has failed: %w", response.Due.Name, err)
	}
	r.done = append(r.done, response.Due.Name)
	return true, kube.IgnoreNotFound(kube.Annotate(ctx, parents, r.Name, v1alpha1.RanLocallyAnnotation, strings.Join(r.done, ",")))
}

func (r *Runner) work(ctx context.Context, job *batchv1.Job) error {
	template := job.Spec.Template
	if i := slices.IndexFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.DownwardAPI == nil && v.EmptyDir == nil }); i >= 0 {
		return fmt.Errorf("it needs the volume %s, which only a pod can have", template.Spec.Volumes[i].Name)
	}
	client := *r.Client
	client.Namespace = job.Namespace
	invocation := jobs.Invocation{Input: []byte(template.Annotations[task.InputAnnotation]), Job: job.Name, Client: &client}
	if err := json.Unmarshal([]byte(template.Annotations[task.AssignmentAnnotation]), &invocation.Assignment); err != nil {
		return err
	}
	// They are the Job's, which may yet start.
	invocation.Assignment.Bindings = nil
	command := template.Spec.Containers[0].Args[1]
	workers := table.Workers()
	return workers[slices.IndexFunc(workers, func(w jobs.Worker) bool { return w.Command == command })].Run(ctx, invocation, r.Log)
}

// groups holds objects as a request does: by kind, and then by namespace and name.
type groups map[string]map[string]*unstructured.Unstructured

func (g groups) add(object *unstructured.Unstructured) error {
	group := object.GetKind() + "." + object.GetAPIVersion()
	if g[group] == nil {
		g[group] = map[string]*unstructured.Unstructured{}
	}
	g[group][object.GetNamespace()+"/"+object.GetName()] = object
	return nil
}

// observe builds the request that Metacontroller would send now.
func observe(ctx context.Context, client *kube.Client, kind *composite.Controller, parent *unstructured.Unstructured, settings *pod.Settings) ([]byte, error) {
	request := struct {
		Parent     *unstructured.Unstructured `json:"parent"`
		Children   groups                     `json:"children"`
		Related    groups                     `json:"related"`
		Finalizing bool                       `json:"finalizing"`
	}{parent, groups{}, groups{}, parent.GetDeletionTimestamp() != nil}
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	customization, err := kind.Customize(text, settings)
	if err != nil {
		return nil, err
	}
	for _, child := range kind.Children {
		options := metav1.ListOptions{LabelSelector: composite.OwnerLabel + "=" + string(parent.GetUID())}
		err := kube.Each(ctx, kube.Of(client, child, ""), options, func(object *unstructured.Unstructured) error {
			if !metav1.IsControlledBy(object, parent) {
				return nil
			}
			return request.Children.add(object)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, rule := range customization.Rules {
		var options metav1.ListOptions
		if rule.LabelSelector != nil {
			options.LabelSelector = metav1.FormatLabelSelector(rule.LabelSelector)
		}
		from := kube.Of(client, composite.Resource{APIVersion: rule.APIVersion, Plural: rule.Resource}, rule.Namespace)
		err := kube.Each(ctx, from, options, func(object *unstructured.Unstructured) error {
			if len(rule.Names) > 0 && !slices.Contains(rule.Names, object.GetName()) {
				return nil
			}
			return request.Related.add(object)
		})
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(request)
}
