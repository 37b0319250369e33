package chart

import (
	"context"
	"io"
	stdlog "log"
	"log/slog"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

func init() { helmkube.ManagedFieldsManager = operator.HelmFieldManager }

// helm is Helm's library, set up for one release.
type helm struct {
	client          *kube.Client
	log             *slog.Logger
	user            crds.User
	namespace, name string
	hookTimeout     time.Duration

	config  *action.Configuration
	getter  *kube.Getter
	history *history
	cluster *hookClient
}

func connect(ctx context.Context, client *kube.Client, user crds.User, namespace, name string, hookSeconds int32, log *slog.Logger) (*helm, error) {
	h := &helm{client: client, log: log, user: user, namespace: namespace, name: name, hookTimeout: time.Duration(hookSeconds) * time.Second}
	var err error
	if h.getter, err = client.Getter(); err != nil {
		return nil, err
	}
	// Helm's log quotes values. Parts of it use Go's global logger, which davit does not.
	stdlog.SetOutput(io.Discard)
	h.config = action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	if err := h.config.Init(h.getter, namespace, "secret"); err != nil {
		return nil, err
	}
	if h.history, err = readHistory(ctx, client, h.config.Releases.Driver, namespace, name); err != nil {
		return nil, err
	}
	own := h.config.KubeClient.(*helmkube.Client)
	own.Namespace = namespace
	h.cluster = &hookClient{Interface: own, log: log, stopped: ctx.Err}
	h.cluster.waiter = func(strategy helmkube.WaitStrategy) (helmkube.Waiter, error) {
		return own.GetWaiterWithOptions(strategy, helmkube.WithWaitContext(ctx))
	}
	h.config.Releases, h.config.KubeClient = storage.Init(h.history), h.cluster
	return h, nil
}

// owned tells whether the Helm release is this resource's.
func (h *helm) owned() bool {
	return slices.Contains(h.history.owners, operator.ReleaseName(h.user.Name))
}

// hookClient is Helm's client of the cluster, for hooks alone. To Helm, the release itself has no objects.
// Where Helm would have written or deleted them, between two events of hooks, it calls one of the functions.
type hookClient struct {
	helmkube.Interface
	log    *slog.Logger
	waiter func(helmkube.WaitStrategy) (helmkube.Waiter, error)
	// stopped is not nil once the run is being stopped.
	stopped func() error
	// hooks are those of the revision at work.
	hooks []*releasev1.Hook
	// write is for an install or an upgrade, and remove for an uninstall.
	write, remove func() error
	// failed is a hook that has not succeeded, and refused one that the API server has not accepted.
	failed, refused *resource.Info
}

// Build leaves the validation to the API server. It leaves out CRDs, which are written with davit's checks.
func (c *hookClient) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, reader); err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(c.hooks, func(hook *releasev1.Hook) bool { return hook.Manifest == text.String() }); {
	case i >= 0 && c.hooks[i].Kind != crdKind:
		return c.Interface.Build(strings.NewReader(text.String()), false)
	case i < 0 && c.remove != nil:
		return nil, c.remove()
	}
	return nil, nil
}

// Create creates a hook.
func (c *hookClient) Create(resources helmkube.ResourceList, options ...helmkube.ClientCreateOption) (*helmkube.Result, error) {
	if len(resources) == 0 {
		return &helmkube.Result{}, nil
	}
	c.log.Info("hook", "object", describe(resources[0]))
	result, err := c.Interface.Create(resources, options...)
	switch {
	case apierrors.IsAlreadyExists(err) && holdsData(resources[0]):
		return &helmkube.Result{}, nil
	case err != nil && !passing(err):
		c.refused = resources[0]
	}
	return result, err
}

// passing tells an API server or a webhook that is down. A field that a schema lacks gives an internal error too.
func passing(err error) bool {
	return kube.Passing(err) && !strings.Contains(err.Error(), "failed to create typed patch object")
}

// Delete deletes a hook, unless it can hold data. Helm takes a run that is stopped for a failed hook, whose Job must go on.
func (c *hookClient) Delete(resources helmkube.ResourceList, policy metav1.DeletionPropagation) (*helmkube.Result, []error) {
	if resources = slices.DeleteFunc(slices.Clone(resources), holdsData); len(resources) == 0 || c.stopped() != nil {
		return &helmkube.Result{}, nil
	}
	return c.Interface.Delete(resources, policy)
}

func holdsData(object *resource.Info) bool {
	return release.HoldsData(object.Mapping.GroupVersionKind.GroupKind())
}

func describe(object *resource.Info) string {
	return object.Mapping.GroupVersionKind.Kind + " " + strings.TrimPrefix(object.Namespace+"/"+object.Name, "/")
}

// GetWaiter waits for hooks only.
func (c *hookClient) GetWaiter(strategy helmkube.WaitStrategy) (helmkube.Waiter, error) {
	waiter, err := c.waiter(strategy)
	return hookWaiter{waiter, c}, err
}

type hookWaiter struct {
	helmkube.Waiter
	client *hookClient
}

// Wait is called once, where Helm has written the release's objects.
func (w hookWaiter) Wait(helmkube.ResourceList, time.Duration) error { return w.client.write() }

// WatchUntilReady waits for a hook to end. Only Jobs and Pods take time.
func (w hookWaiter) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	running := slices.IndexFunc(resources, func(object *resource.Info) bool { return runs(object.Mapping.GroupVersionKind.Kind) })
	if running < 0 {
		return nil
	}
	err := w.Waiter.WatchUntilReady(resources, timeout)
	if err != nil {
		w.client.failed = resources[running]
	}
	return err
}

func runs(kind string) bool { return kind == "Job" || kind == "Pod" }
