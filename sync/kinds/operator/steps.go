package operator

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

const (
	defaultTimeoutSeconds = 300
	// jobSlack is what a Job may take beyond its worker's own timeout.
	jobSlack = 10 * time.Minute
)

// step is one Job of an uninstall.
type step struct {
	task  string
	doing string
	input UninstallInput
	// rules hold in the whole cluster and localRules in the operator's namespace, while the Job runs.
	rules, localRules []rbacv1.PolicyRule
}

func (in install) deleteCustomResources() step {
	s := in.newStep("resources", "Deleting the custom resources.", DeleteCustomResources)
	s.onCRDs(in.status.CRDs, "get", "list delete")
	s.input.Order = in.spec.Uninstall.Order.Kinds()
	// A custom resource that owns a workload is deleted last.
	s.rules = append(s.rules, rbac.Rule("apps", "daemonsets deployments statefulsets", "list"))
	if in.isRelease() {
		s.input.Record = new(RecordOf(in.r.Home(), in.r.Parent.GetName()))
		s.rules = append(s.rules, openWebhooks())
	}
	return s
}

func (in install) deleteRelease() step {
	s := in.newStep("objects", "Deleting the objects of the release.", DeleteRelease)
	s.input.Record = new(RecordOf(in.r.Home(), in.r.Parent.GetName()))
	s.input.DeleteCustomResources = in.spec.Uninstall.CustomResources == v1alpha1.Delete
	s.input.Unserved = !in.releaseServes()
	s.rules = []rbacv1.PolicyRule{rbac.Rule("*", "*", "get list delete"), openWebhooks()}
	s.input.Helm = HelmUninstallOf(in.r.Parent.GetName(), in.spec)
	if s.input.Helm != nil {
		// A hook can be of any kind, and grant any right.
		s.rules = []rbacv1.PolicyRule{rbac.Rule("*", "*", "*")}
	}
	return s
}

// openWebhooks is the right to get past a webhook of the release that is down, and refuses a deletion.
func openWebhooks() rbacv1.PolicyRule {
	return rbac.Rule("admissionregistration.k8s.io", "mutatingwebhookconfigurations validatingwebhookconfigurations", "list update")
}

func (in install) awaitPods() step {
	s := in.newStep("pods", "Waiting for the operator's pods to end.", AwaitPods)
	s.input.PodLabels = map[string]string{podLabel: in.instance}
	s.localRules = []rbacv1.PolicyRule{rbac.Rule("", "pods", "list")}
	return s
}

func (in install) deleteCRDs() step {
	s := in.newStep("definitions", "Deleting the CRDs that have no objects left.", DeleteCRDs)
	s.onCRDs(in.status.CRDs, "get delete", "list")
	return s
}

func (in install) newStep(name, doing string, what Step) step {
	return step{
		task:  name,
		doing: doing,
		input: UninstallInput{
			Step:           what,
			User:           crds.UserOf(in.r),
			Namespace:      in.namespace,
			TimeoutSeconds: cmp.Or(in.spec.Uninstall.TimeoutSeconds, defaultTimeoutSeconds),
		},
	}
}

// onCRDs aims the step at the CRDs that davit wrote, with rights on them and on their objects.
func (s *step) onCRDs(statuses []v1alpha1.CRDStatus, crdVerbs, objectVerbs string) {
	for _, crd := range statuses {
		if plural, group, _ := strings.Cut(crd.Name, "."); crd.Origin == v1alpha1.CRDFromSource && strings.Contains(group, ".") {
			s.input.CRDs = append(s.input.CRDs, crd.Name)
			s.rules = append(s.rules, rbac.Rule(group, plural, objectVerbs))
		}
	}
	s.rules = append(s.rules, crds.ReadUsers(), rbac.Rule("apiextensions.k8s.io", "customresourcedefinitions", crdVerbs, s.input.CRDs...))
}

func (in install) workerName(purpose string) string {
	return composite.Name(in.r.Parent.GetName(), purpose, composite.Hash(in.r.Parent.GetUID()))
}

func (in install) workerAccount(purpose string) task.Account {
	name := in.workerName(purpose)
	return task.Account{Name: name, Labels: in.workerLabels(), Report: name}
}

func (in install) uninstallAccount() task.Account {
	account := in.workerAccount("uninstall")
	account.Witness = crds.AccountName(in.r)
	if in.isRelease() {
		account.Witness = in.workerName(releaseTask)
	}
	return account
}

func (in install) taskOf(s step) task.Task {
	grants := []task.Grant{{Name: in.workerName(s.task), Rules: s.rules}}
	if s.localRules != nil {
		grants = append(grants, task.Grant{Name: in.workerName(s.task), Namespace: in.namespace, Rules: s.localRules})
	}
	// A late switch to Delete brings the operator back, so the later steps are then due again.
	inputs := []any{s.input.CRDs, in.spec.Uninstall.CustomResources == v1alpha1.Delete}
	if len(s.input.Order) > 0 {
		inputs = append(inputs, s.input.Order)
	}
	if s.input.Helm != nil {
		inputs = append(inputs, s.input.Helm.SkipHooks)
	}
	return task.Task{
		Name:   s.task,
		Labels: in.workerLabels(),
		Inputs: inputs,
		Template: task.Template{
			Call:     UninstallWorker.Call(s.input),
			Account:  in.uninstallAccount(),
			Deadline: time.Duration(s.input.TimeoutSeconds)*time.Second + jobSlack + in.timeForHooks(),
			Pod: pod.Spec{
				Overrides:  pod.ForInstallers(in.spec.Pod),
				Containers: []corev1.Container{{Name: "worker", Resources: pod.Requests("10m", "128Mi")}},
			},
		},
		WhileRunning:        grants,
		IgnoreRunAnnotation: true,
		Deleting:            s.doing,
	}
}
