package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/task"
)

// FieldManager is the name under which workers write.
const FieldManager = "davit"

// RESTConfig reaches the API server with the pod's token, or through KUBECONFIG
// when the worker runs outside a pod.
func RESTConfig() (*rest.Config, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, task.InvalidInput.Errorf("finding the API server (outside a pod, set KUBECONFIG): %w", err)
	}
	config.UserAgent = "davit/" + version.String()
	// Workers bound their own concurrency, and client-go still honours a 429.
	config.QPS = -1
	return config, nil
}

// Client is a dynamic client with RESTConfig as it is.
func Client() (dynamic.Interface, error) {
	config, err := RESTConfig()
	if err != nil {
		return nil, err
	}
	return dynamic.NewForConfig(config)
}

// AwaitRights calls probe until it is no longer forbidden. A binding can take a
// moment to reach every API server, so a worker's first call goes through here.
func AwaitRights(ctx context.Context, probe func(context.Context) error) error {
	err := probe(ctx)
	for pause := 250 * time.Millisecond; apierrors.IsForbidden(err) && pause <= 4*time.Second; pause *= 2 {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
		err = probe(ctx)
	}
	return err
}

// APIError gives an error of the API server its failure, and says what was being done.
func APIError(err error, doing string) error {
	failure, network := NetworkFailure(err)
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		failure = task.AccessDenied
	case !network:
		return fmt.Errorf("%s: %w", doing, err)
	}
	return failure.Errorf("%s: %w", doing, err)
}

// WriteReport replaces the report in a report ConfigMap. It never creates one:
// the ConfigMap is a child of the parent.
func WriteReport(ctx context.Context, client dynamic.Interface, namespace, name string, report any) error {
	text, err := json.Marshal(report)
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	patch, err := json.Marshal(struct {
		Data map[string]string `json:"data"`
	}{map[string]string{task.ReportKey: string(text)}})
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	_, err = client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(namespace).
		Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return APIError(err, "writing the report to ConfigMap "+namespace+"/"+name)
}
