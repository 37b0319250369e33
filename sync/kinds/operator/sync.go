// Package operator decides what an OperatorInstall runs, and in which order that
// comes and goes. Like all of sync, it does no I/O.
package operator

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

var installs = composite.ClusterScoped("OperatorInstall", "operatorinstalls")

// Controller serves OperatorInstall.
func Controller() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.OperatorInstall]{
		Parent:       installs,
		Children:     append(crds.Children(), composite.Deployments),
		Status:       func(o *v1alpha1.OperatorInstall) composite.Status { return &o.Status },
		Related:      related,
		RelatedKinds: append(WebhookKinds(), composite.Namespaces, installs, composite.StatefulSets, composite.DaemonSets),
		Uses:         uses,
		Sync:         func(r *composite.Request, o *v1alpha1.OperatorInstall) composite.Plan { return observe(r, o).sync() },
		Finalize: func(r *composite.Request, o *v1alpha1.OperatorInstall) composite.Plan {
			return observe(r, o).finalize()
		},
		Expired: task.Expired,
	})
}

func related(o *v1alpha1.OperatorInstall, settings *pod.Settings) []composite.Rule {
	rules := append(crds.Related(slices.Concat(o.Spec.CRDs, o.Spec.Manifests, valuesSources(o.Spec.Chart)), settings),
		// Any other install can depend on this one.
		installs.Named(""),
		// The workers' accounts show an orphaning deletion even when the operator is gone, and what an earlier install has left.
		composite.ServiceAccounts.Labelled(settings.Namespace, namesOf(o).workerLabels()),
	)
	if o.Spec.IsRelease() {
		for _, kind := range append(WorkloadKinds(), WebhookKinds()...) {
			rules = append(rules, kind.Labelled("", map[string]string{ReleaseLabel: ReleaseName(o.Name)}))
		}
		return rules
	}
	rules = append(rules, composite.Namespaces.Named("", o.Spec.Namespace))
	for _, name := range namesOf(o).fixed() {
		rules = append(rules, name.resource.Named(name.namespace, name.name))
	}
	if o.Spec.ClusterRole != "" {
		rules = append(rules, composite.ClusterRoles.Named("", o.Spec.ClusterRole))
	}
	return rules
}

func uses(o *v1alpha1.OperatorInstall, object *composite.Observed) bool {
	applied := func(w v1alpha1.ReleaseWorkload) bool {
		return w.Kind == object.Kind() && w.Namespace == object.Namespace && w.Name == object.Name
	}
	return object.Namespace == o.Spec.Namespace || o.Status.Release != nil && slices.ContainsFunc(o.Status.Release.Workloads, applied)
}

// install is one request for one OperatorInstall.
type install struct {
	names
	r      *composite.Request
	spec   v1alpha1.OperatorInstallSpec
	status *v1alpha1.OperatorInstallStatus
	// live is the operator's Deployment as observed, or nil.
	live *appsv1.Deployment
}

// observe brings the parts of status that follow from the children up to date.
func observe(r *composite.Request, o *v1alpha1.OperatorInstall) install {
	in := install{names: namesOf(o), r: r, spec: o.Spec, status: &o.Status}
	if in.isRelease() {
		in.readReport()
		return in
	}
	in.status.CRDs = crds.Statuses(r, in.status.CRDs)
	if observed := r.Child(composite.Deployments, in.namespace, in.deployment); observed != nil {
		in.live = &appsv1.Deployment{}
		observed.Decode(in.live)
		for _, container := range in.live.Spec.Template.Spec.Containers {
			if container.Name == containerName {
				in.status.Image = container.Image
			}
		}
	}
	return in
}

func (in install) sync() composite.Plan {
	if err := in.validate(); err != nil {
		return composite.Invalid(err)
	}
	if in.isRelease() {
		return in.syncRelease()
	}
	if in.spec.Suspend {
		return in.suspended(crds.Halt(in.r))
	}
	ready := "The operator runs in namespace " + in.namespace + "."
	if replicas := in.spec.Replicas; replicas != nil && *replicas == 0 {
		ready = "The operator is installed in namespace " + in.namespace + ", and stopped: spec.replicas is 0."
	}
	deployment := in.makeDeployment(in.image())
	return in.plan(ready+crds.Note(in.status.CRDs),
		in.dependenciesStage(),
		in.crdStage(&in.status.Install),
		in.rightsStage(),
		composite.Stage{
			Name:     string(v1alpha1.OperatorStageDeployment),
			Children: []composite.Object{deployment},
			Outcome:  in.r.OrderEnv(deployment),
			Hint:     "The operator runs as a user other than root, and can write only to /tmp.",
		},
		composite.Stage{Name: string(v1alpha1.OperatorStageDeployment), Outcome: in.r.AwaitAdoption(in.leftovers()...)},
	)
}

// suspended lets a Job that has started finish, and keeps all children as they are.
func (in install) suspended(halted composite.Stage) composite.Plan {
	halted.Name = "" // status.stage stays as it is.
	return in.plan("", halted, composite.Stage{
		Gate:    true,
		Outcome: composite.Waiting(v1alpha1.ReasonSuspended, "davit upgrades and repairs nothing while spec.suspend is set."),
	}, composite.Stage{}) // A stage that is held back is what keeps the children.
}

func (in install) plan(done string, stages ...composite.Stage) composite.Plan {
	return composite.Plan{
		Stages:     stages,
		Namespaces: []string{in.namespace},
		Ready:      done,
		Obstacle:   in.lockout(),
		Conclude: func(verdict composite.Verdict) {
			switch {
			case verdict.Stage != "":
				in.status.Stage = v1alpha1.OperatorStage(verdict.Stage)
			case verdict.Done() && in.r.Parent.GetDeletionTimestamp() == nil:
				in.status.Stage = v1alpha1.OperatorStageInstalled
			}
		},
	}
}

// leftovers are the accounts of the workers of earlier installs of this name.
func (in install) leftovers() []*composite.Observed {
	return slices.DeleteFunc(in.r.AllRelated(composite.ServiceAccounts), func(account *composite.Observed) bool {
		return account.Namespace != in.r.Home() || account.Label(componentLabel) != workerComponent || !account.IsLeftover()
	})
}

func (in install) validate() error {
	path := field.NewPath("spec")
	errs := validateChart(in.chart(), path.Child("chart"))
	if host, _, nested := strings.Cut(string(in.spec.Image), "/"); in.spec.RegistryHost != "" && nested && strings.Contains(host, ":") {
		errs = append(errs, field.Invalid(path.Child("image"), in.spec.Image, "the image already names a registry with a port; remove that part, or remove registryHost"))
	}
	if in.isRelease() && !reflect.DeepEqual(in.spec.Pod, v1alpha1.Pod{Tolerations: in.spec.Pod.Tolerations}) {
		errs = append(errs, field.Forbidden(path.Child("pod"), "with a chart or manifests it takes only tolerations, for davit's Jobs; change the operator's pods with patches"))
	}
	if !in.isRelease() && in.account == "default" && in.spec.Pod.ServiceAccountName == "" {
		errs = append(errs, field.Invalid(path.Child("namePrefix"), in.account, "every namespace already has a ServiceAccount of that name; create the resource with another prefix"))
	}
	return pod.Error(errs, pod.Validate(in.spec.Pod), pod.ValidateEnv(in.spec.Env, path.Child("env")))
}

func (in install) crdStage(record **v1alpha1.Run) composite.Stage {
	needs := crds.Needs{
		Namespace: in.namespace,
		Sources:   in.spec.CRDs,
		Labels:    in.workerLabels(),
		Pod:       pod.ForInstallers(in.spec.Pod),
		Repeat:    crds.NamespaceLost(in.r, in.namespace),
	}
	for _, name := range in.fixed() {
		needs.Claims = append(needs.Claims, name.claim())
	}
	stage := needs.Stage(in.r, record)
	stage.Name = string(v1alpha1.OperatorStageCRDs)
	return stage
}

// rightsStage is a gate, so that a binding is not replaced before its successor can work.
func (in install) rightsStage() composite.Stage {
	stage := composite.Stage{Name: string(v1alpha1.OperatorStageRights), Children: in.makeRights(), Gate: true}
	if role := in.spec.ClusterRole; role != "" && in.r.Related(composite.ClusterRoles, "", role) == nil {
		stage.Outcome = composite.Stalled(v1alpha1.ReasonClusterRoleMissing,
			"spec.clusterRole: ClusterRole %s does not exist. Create it, or name another: kubectl get clusterroles", role)
	}
	return stage
}

func (in install) wasDeployed() bool { return in.live != nil || in.status.Image != "" }

func (in install) hasNamespace() bool { return crds.NamespaceLost(in.r, in.namespace) == "" }
