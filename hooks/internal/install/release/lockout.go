package release

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// A webhook that fails closed and is down can refuse the very writes that would mend or remove it.
// A run opens such a webhook of its own release, by the failure policy Ignore, and closes it once the pods exist.

const (
	// openedAnnotation on a webhook configuration lists, with commas, the webhooks that a run has opened.
	openedAnnotation = v1alpha1.Group + "/opened-webhooks"
	// deadAfter is how long a webhook must fail. A pod that restarts is no reason to pass it by.
	deadAfter = 5 * time.Second
	// maxOpenings bounds the tries of a run, in case something closes the webhooks again.
	maxOpenings = 30
)

var failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// Prepare is Check for a run: it first opens those webhooks of the release that are down and would refuse its writes.
func Prepare(ctx context.Context, client *kube.Client, input operator.ReleaseInput, log *slog.Logger) (plan *Plan, err error) {
	var checkErr error
	err = newCluster(client, input.User.Name, input.Record, log).despiteOwnWebhooks(ctx, func() error {
		if plan, checkErr = Check(ctx, client, input, log); checkErr != nil {
			return checkErr
		}
		return plan.blocker(ctx)
	})
	// Someone else's webhook may be back by the time of the write.
	return plan, cmp.Or(checkErr, ignoreUnanswered(err))
}

// DespiteOwnWebhooks repeats the call of an uninstall, and opens the webhooks of the release that are down and make it fail.
func DespiteOwnWebhooks(ctx context.Context, client *kube.Client, input operator.UninstallInput, log *slog.Logger, call func() error) error {
	return newCluster(client, input.User.Name, *input.Record, log).despiteOwnWebhooks(ctx, call)
}

func (c cluster) despiteOwnWebhooks(ctx context.Context, call func() error) error {
	for tries := 0; ; tries++ {
		failure := call()
		if !unanswered(failure) || tries == maxOpenings {
			return failure
		}
		live, client, name, err := c.ownWebhook(ctx, failure)
		if live == nil {
			return cmp.Or(err, failure)
		}
		pause := deadAfter
		if tries > 0 {
			c.log.Warn("opening a webhook of the release that is down", "webhook", name, "error", failure)
			// The API server takes a moment to see the change.
			pause, err = pollEvery, setOpened(ctx, client, live, append(opened(live), name))
		}
		if err != nil && !kube.Raced(err) {
			return kube.Error(err, "opening the webhook "+name)
		}
		if err := retry.Pause(ctx, pause); err != nil {
			return err
		}
	}
}

// ownWebhook returns the release's configuration that has the webhook which an error names, or nil.
func (c cluster) ownWebhook(ctx context.Context, failure error) (_ *unstructured.Unstructured, _ dynamic.ResourceInterface, name string, _ error) {
	match := failedWebhook.FindStringSubmatch(failure.Error())
	if match == nil {
		return nil, nil, "", nil
	}
	var found *unstructured.Unstructured
	var client dynamic.ResourceInterface
	for _, kind := range operator.WebhookKinds() {
		all, err := kube.List[unstructured.Unstructured](ctx, c.client, kind, "", metav1.ListOptions{})
		if err != nil {
			return nil, nil, "", kube.Error(err, "listing "+kind.Plural)
		}
		for _, live := range all {
			has := slices.ContainsFunc(mapsAt(live.Object, "webhooks"), func(webhook map[string]any) bool { return webhook["name"] == match[1] })
			// A mutating and a validating webhook can share a name.
			if has && c.owns(entry{}, &live) && (found == nil || !slices.Contains(opened(&live), match[1])) {
				found, client = &live, kube.Of(c.client, kind, "")
			}
		}
	}
	return found, client, match[1], nil
}

func opened(configuration *unstructured.Unstructured) []string {
	if configuration == nil {
		return nil
	}
	return strings.FieldsFunc(configuration.GetAnnotations()[openedAnnotation], func(r rune) bool { return r == ',' })
}

// setOpened opens some webhooks of a configuration, and closes the others that were opened.
func setOpened(ctx context.Context, client dynamic.ResourceInterface, live *unstructured.Unstructured, names []string) error {
	for _, webhook := range mapsAt(live.Object, "webhooks") {
		name, _ := webhook["name"].(string)
		if slices.Contains(names, name) {
			webhook["failurePolicy"] = "Ignore"
		} else if slices.Contains(opened(live), name) {
			webhook["failurePolicy"] = "Fail"
		}
	}
	annotations := pod.Merge(live.GetAnnotations(), map[string]string{openedAnnotation: strings.Join(slices.Compact(names), ",")})
	if len(names) == 0 {
		delete(annotations, openedAnnotation)
	}
	live.SetAnnotations(annotations)
	_, err := client.Update(ctx, live, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	return err
}

// closeWebhooks undoes the openings, also those of a run that was killed. The manifests then have the last word.
func (p *Plan) closeWebhooks(ctx context.Context) error {
	for _, o := range p.writtenIn(webhooks) {
		if len(opened(o.live)) == 0 {
			continue
		}
		o.action = installcrds.Update
		err := kube.RetryRaces(ctx, func() error {
			live, err := o.client().Get(ctx, o.Name, metav1.GetOptions{})
			if err != nil {
				return kube.IgnoreNotFound(err)
			}
			return setOpened(ctx, o.client(), live, nil)
		})
		if err != nil {
			return kube.Error(err, "closing the webhooks of "+o.String())
		}
	}
	return nil
}

// blocker returns the error of a webhook that is down and refuses something that must be written before the webhooks are.
// An object that needs no change is no reason to open one.
func (p *Plan) blocker(ctx context.Context) error {
	registered := len(inPhase(p.stale, webhooks)) > 0 || slices.ContainsFunc(p.writtenIn(webhooks), func(o *object) bool { return o.live != nil })
	if !registered {
		return nil
	}
	for _, o := range p.objects {
		unchanged := o.action == installcrds.Leave || o.unanswered != nil && o.live != nil && equality.Semantic.DeepDerivative(o.manifest.Object, o.live.Object)
		if o.Phase == customResources || unchanged && !lacksPods(o) {
			continue
		}
		if err := cmp.Or(o.unanswered, p.tryPod(ctx, o)); err != nil {
			return err
		}
	}
	record := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: composite.ConfigMaps.Kind}}
	return p.tryCreating(ctx, composite.ConfigMaps, p.store.Namespace, record)
}

func lacksPods(o *object) bool {
	if !o.followed() || o.live == nil {
		return false
	}
	wanted, have := countPods(o.live, "replicas", "currentNumberScheduled")
	return have < wanted
}

// tryPod makes a dry run of a workload's pod.
func (p *Plan) tryPod(ctx context.Context, o *object) error {
	if !o.followed() {
		return nil
	}
	workload, err := kube.As[struct {
		Spec struct{ Template corev1.Pod }
	}](o.manifest)
	if err != nil {
		return err
	}
	probe := &workload.Spec.Template
	probe.APIVersion, probe.Kind = kube.Pods.APIVersion, kube.Pods.Kind
	// A StatefulSet's pod would be invalid without its claims, and validating webhooks see only valid objects.
	for _, containers := range [][]corev1.Container{probe.Spec.InitContainers, probe.Spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts, containers[i].VolumeDevices = nil, nil
		}
	}
	return p.tryCreating(ctx, kube.Pods, o.Namespace, probe)
}

// tryCreating returns the error of a dry run only if a webhook that is down has caused it.
func (p *Plan) tryCreating(ctx context.Context, kind composite.Resource, namespace string, typed metav1.Object) error {
	typed.SetName("")
	typed.SetGenerateName("davit-")
	object, err := kube.Unstructured(typed)
	if err != nil {
		return err
	}
	if _, err := kube.Of(p.client, kind, namespace).Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); unanswered(err) {
		return err
	}
	return nil
}
