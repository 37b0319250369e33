package operator

import (
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

// UninstallWorker does one step of the removal of an operator.
var UninstallWorker = task.Worker[UninstallInput, UninstallReport]{
	Command:  "uninstall",
	Failures: []task.Failure{CustomResourcesRemain, PodsRemain, ObjectsRemain, DeleteHookFailed},
}

// Step is a part of an uninstall that Metacontroller cannot do.
type Step string

// The steps.
const (
	DeleteCustomResources Step = "deleteCustomResources"
	AwaitPods             Step = "awaitPods"
	DeleteRelease         Step = "deleteRelease"
	DeleteCRDs            Step = "deleteCRDs"
)

// UninstallInput is the document that `davit job uninstall` reads.
type UninstallInput struct {
	Step Step      `json:"step"`
	User crds.User `json:"user"`
	// Namespace is the operator's, and PodLabels select its pods.
	Namespace string            `json:"namespace"`
	PodLabels map[string]string `json:"podLabels,omitempty"`
	// Record lists the objects of a release.
	Record *crds.ConfigMap `json:"record,omitempty"`
	// Helm is set for a chart.
	Helm *HelmUninstall `json:"helm,omitempty"`
	// DeleteCustomResources lets all of the release's own custom resources go with it, also those that can stand for data.
	DeleteCustomResources bool `json:"deleteCustomResources,omitempty"`
	// Order lists the kinds whose objects go first, one after the other.
	Order []string `json:"order,omitempty"`
	// CRDs are candidates only: the marks on each decide whether it is touched.
	CRDs []string `json:"crds,omitempty"`
	// Unserved says that no operator runs. An object with a finalizer is then
	// left as it is, because deleting it would leave it stuck.
	Unserved       bool  `json:"unserved,omitempty"`
	TimeoutSeconds int32 `json:"timeoutSeconds"`
}

// HelmUninstall is what Helm needs in order to uninstall a chart.
type HelmUninstall struct {
	ReleaseName        string `json:"releaseName"`
	HookTimeoutSeconds int32  `json:"hookTimeoutSeconds"`
	SkipHooks          bool   `json:"skipHooks,omitempty"`
}

// UninstallReport is what the uninstall worker has to say beyond its exit code.
type UninstallReport struct {
	// Confirmed says that the API server agrees with the uninstall, so that sync may delete the operator's Deployment.
	Confirmed bool `json:"confirmed,omitempty"`
}

// The failures of the uninstall worker, beside the shared ones.
var (
	CustomResourcesRemain = task.Failure{Code: 70, Reason: v1alpha1.ReasonCustomResourcesRemain, Remedy: task.ByUser,
		Fix: "Custom resources are still there, and davit removes no finalizer. See what the operator's log says about them, " +
			"or set spec.uninstall.customResources to Retain to go on without them."}
	PodsRemain = task.Failure{Code: 71, Reason: v1alpha1.ReasonPodsRemain, Remedy: task.ByUser,
		Fix: "The operator's pods have not ended. Check their node and their finalizers."}
)
