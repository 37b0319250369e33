package bootstrap

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
)

// rootOutcome is the last word on Ready, once Argo CD's workloads are as asked.
func (b *bootstrap) rootOutcome() composite.Outcome {
	switch {
	case b.phase != withDavit:
		return composite.Outcome{}
	case !b.record.Root.Exists:
		return composite.Waiting(v1alpha1.ReasonRootMissing, "Application %s is missing. davit creates it again at its next periodic check.", b.spec.RootApplication)
	case b.spec.Suspend && b.given[b.controllerPart()]:
		return composite.Stalled(v1alpha1.ReasonConflict,
			"suspend has no effect, since Git has taken over StatefulSet %s. Remove suspend, and scale the StatefulSet down yourself.", controller)
	case b.spec.Suspend:
		return composite.Waiting(v1alpha1.ReasonSuspended, "The application controller is stopped. Remove suspend to start it.")
	}
	return composite.Outcome{}
}

func (b *bootstrap) readyMessage() string {
	switch {
	case b.phase == withOperator:
		return fmt.Sprintf("The Argo CD operator has taken over, with ArgoCD %s.", b.record.Operator) + b.leftoversNote()
	case b.phase != withDavit && len(b.ours) == 0:
		return "Git has taken over Argo CD."
	case b.phase != withDavit:
		return "Git has taken over Argo CD. These are not in Git, and are deleted with this resource: " + list(b.ours) + "."
	}
	message := fmt.Sprintf("Argo CD runs in namespace %s, and Application %s exists.", b.spec.Namespace, b.spec.RootApplication)
	if twin := b.twin(controller); twin != nil {
		message += fmt.Sprintf(" Git runs %s, so davit has stopped its own application controller. Delete this resource to remove the rest of davit's Argo CD.", twin)
	}
	if taken := b.gitWorkloads(); len(taken) > 0 {
		message += " The hand-over to Git is only partly done: Git has " + list(taken) + ", and davit runs the other workloads."
	}
	return message + b.recoveryNote() + b.unreadParams()
}

func list(objects []*composite.Observed) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.Kind() + "/" + object.Name
	}
	return strings.Join(names, ", ")
}

// reportCRDs returns what the message of Ready must add. A successor brings CRDs of its own, which davit does not see.
func (b *bootstrap) reportCRDs() string {
	if b.phase != withDavit {
		b.status.CRDs = nil
		meta.RemoveStatusCondition(&b.status.Conditions, v1alpha1.ConditionValidated)
		return ""
	}
	b.status.CRDs = crds.Statuses(b.Request, b.status.CRDs)
	return crds.ReportValidation(b.Request, b.status.CRDs) + crds.Note(b.status.CRDs)
}

func (b *bootstrap) report(handOver composite.Outcome) {
	record := b.record
	if known := b.status.LastRepair; record.Repair != nil && (known == nil || !known.Time.Equal(&record.Repair.Time)) {
		b.Remember(v1alpha1.ReasonRepairing, "The Argo CD operator was stuck. status.lastRepair says what davit did.")
	}
	b.status.Restored = b.stored.Recovery.Result
	b.status.Image, b.status.RedisImage = b.image, b.redisImage
	if b.phase != withDavit {
		b.status.Image, b.status.RedisImage = "", ""
	}
	b.status.PublicKey, b.status.Revision, b.status.LastRepair = record.PublicKey, record.Root.Revision, record.Repair
	b.status.HandedOver, b.status.NotCarried = record.HandedOver, record.NotCarried
	b.status.HandedOverTo = b.handedOverTo(handOver)
	status, reason, message := b.synced()
	b.SetCondition(v1alpha1.ConditionSynced, status, reason, message)
	b.reportRecovered()
}

func (b *bootstrap) synced() (metav1.ConditionStatus, v1alpha1.Reason, string) {
	root, name := b.record.Root, "Application "+b.spec.RootApplication
	switch {
	case b.spec.Suspend && !b.given[b.controllerPart()]:
		return metav1.ConditionUnknown, v1alpha1.ReasonSuspended, "Nothing is synced while suspend is set."
	case b.record.Owner == "" || root.Generation != b.Parent.GetGeneration():
	case !root.Exists:
		return metav1.ConditionFalse, v1alpha1.ReasonRootMissing, name + " does not exist."
	case root.Error != "":
		return metav1.ConditionFalse, v1alpha1.ReasonSyncFailed, b.keyAdvice() + "Argo CD says: " + root.Error
	case root.Synced():
		return metav1.ConditionTrue, v1alpha1.ReasonSynced, name + " is synced."
	case root.Detail != "":
		return metav1.ConditionFalse, v1alpha1.ReasonOutOfSync, name + " differs from Git. Argo CD says: " + root.Detail
	case root.Sync != "":
		return metav1.ConditionFalse, v1alpha1.ReasonOutOfSync, name + " differs from Git. It is being synced, or it has objects that were removed from Git, which it never prunes."
	}
	return metav1.ConditionUnknown, v1alpha1.ReasonProgressing, "Waiting for Argo CD to compare " + name + " with Git."
}

// keyAdvice is what the message of Synced begins with if the Git host refuses the deploy key, or "".
func (b *bootstrap) keyAdvice() string {
	switch key := b.record.PublicKey; {
	case key == "" || !strings.Contains(b.record.Root.Error, "unable to authenticate"):
		return ""
	case NeedsRSA(b.spec.Repository.URL) && !strings.HasPrefix(key, "ssh-rsa "):
		return "Azure DevOps takes only RSA keys. To get one, delete Secret " + DeployKeySecret + " and run: davit run " + b.Ref() + ". "
	}
	return "Register status.publicKey with the Git host as a deploy key. "
}
