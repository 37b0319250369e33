// Package bootstrap decides what an ArgoCDBootstrap needs: a minimal Argo CD, the
// Jobs that seed and watch it, and when to let go of it. It also holds the contract
// with those Jobs' workers. Like all of sync, it does no I/O.
package bootstrap

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

var bootstraps = composite.ClusterScoped("ArgoCDBootstrap", "argocdbootstraps")

// Controller answers the hooks of ArgoCDBootstrap.
func Controller() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.ArgoCDBootstrap]{
		Parent: bootstraps,
		Children: []composite.Resource{
			composite.ServiceAccounts, composite.Roles, composite.RoleBindings, composite.ClusterRoles, composite.ClusterRoleBindings,
			composite.ConfigMaps, composite.Services, composite.NetworkPolicies, composite.Deployments, composite.StatefulSets,
			composite.Jobs, composite.CronJobs,
		},
		RelatedKinds: []composite.Resource{bootstraps, composite.Namespaces},
		Status:       func(p *v1alpha1.ArgoCDBootstrap) composite.Status { return &p.Status },
		Related:      related,
		Uses: func(p *v1alpha1.ArgoCDBootstrap, o *composite.Observed) bool {
			return slices.Contains(namespacesOf(withDefaults(p.Spec)), o.Namespace)
		},
		Sync:     func(r *composite.Request, p *v1alpha1.ArgoCDBootstrap) composite.Plan { return look(r, p).sync() },
		Finalize: func(r *composite.Request, p *v1alpha1.ArgoCDBootstrap) composite.Plan { return look(r, p).finalize() },
		Expired:  task.Expired,
	})
}

func related(parent *v1alpha1.ArgoCDBootstrap, settings *pod.Settings) []composite.Rule {
	namespace := withDefaults(parent.Spec).Namespace
	rules := []composite.Rule{
		bootstraps.Named(""),
		composite.Namespaces.Named("", namespace),
		composite.ConfigMaps.Named(namespace, RecordConfigMap),
		composite.Jobs.Labelled(settings.Namespace, watchSelector(parent)),
	}
	for _, p := range inventory(namespace) {
		rule := &rules[len(rules)-1]
		if rule.Resource != p.Plural {
			rules = append(rules, p.Named(p.namespace))
			rule = &rules[len(rules)-1]
		}
		// Of these kinds all are needed: they show another Argo CD, and the operator.
		if !p.workload() && p.Resource != composite.ServiceAccounts {
			rule.Names = append(rule.Names, p.name)
		}
	}
	rules = append(rules, composite.CronJobs.Labelled(settings.Namespace, workerLabels(parent.Name)))
	return append(rules, crds.Related(parent.Spec.CRDs, settings)...)
}

// bootstrap is one parent, with what the request says of its Argo CD.
type bootstrap struct {
	*composite.Request
	handOver

	parent *v1alpha1.ArgoCDBootstrap
	spec   v1alpha1.ArgoCDBootstrapSpec
	status *v1alpha1.ArgoCDBootstrapStatus
	parts  []part
	layout layout
	// image and redisImage are what should run.
	image, redisImage string
	// record is empty unless it is this parent's; stored is whoever's.
	record, stored Record
}

func look(r *composite.Request, parent *v1alpha1.ArgoCDBootstrap) *bootstrap {
	b := &bootstrap{Request: r, parent: parent, spec: withDefaults(parent.Spec), status: &parent.Status}
	b.parts = inventory(b.spec.Namespace)
	b.record, b.stored = b.readRecord()
	b.layout = b.readLayout()
	b.readHandOver()
	b.image, b.redisImage = b.images()
	return b
}

func (b *bootstrap) sync() composite.Plan {
	if err := validate(b.spec); err != nil {
		return composite.Invalid(err)
	}
	if rival := b.rival(); rival != nil {
		return composite.Refuse(v1alpha1.ReasonConflict,
			"ArgoCDBootstrap %s already serves namespace %s. Delete one of the two. If you delete the other, this one starts by itself.", rival.Name, b.spec.Namespace)
	}
	if other := b.otherArgoCD(); other != nil {
		return composite.Refuse(v1alpha1.ReasonConflict,
			"%s belongs to an Argo CD that davit did not install, so nothing is touched. Remove that Argo CD, or bootstrap another namespace.", other)
	}

	if b.phase != withDavit && b.namespaceGone() && !b.Preview {
		return composite.Refuse(v1alpha1.ReasonChildMissing, "Namespace %s is being deleted, with the Argo CD that davit handed over. Once it is gone, the bootstrap starts again.", b.spec.Namespace)
	}

	stages := []composite.Stage{{Name: "leaving", Keep: b.leaving}}
	// The chart's Services select none of the old pods, so nothing is lost if a later stage stalls. And each sync
	// that the old controller tries meanwhile fails, and uses up one of the Application's retries.
	if b.layout.inGit && b.layout.release != "" {
		stages = append(stages, b.relayoutStage())
	}
	// The hand-over goes first, so that a stalled task cannot hold it up. But its rights need the namespace.
	if !b.namespaceGone() {
		stages = append(stages, b.handOverStage(false))
	}
	if b.phase == withOperator {
		stages = append(stages, b.retireStage())
	}
	if b.phase == withDavit {
		stages = append(stages, b.crdStage(), b.recoveryStage(), b.seedStage(), b.relayoutStage())
	}
	stages = append(stages,
		composite.Stage{Name: "accounts", Children: b.stillOurs(slices.Concat(b.accounts(), b.networkPolicies())...)},
		composite.Stage{Name: "servers", Children: b.stillOurs(append(b.services(), b.redisDeployment(), b.repoServerDeployment())...)},
		composite.Stage{
			// The controller must not wait for the server: it may have to sync what mends that.
			Name: "controller", Children: b.stillOurs(b.controllerStatefulSet(b.mayRun(controller)), b.setControllerDeployment(), b.serverDeployment()),
			Hint: "A StatefulSet does not replace a pod that never became ready: after you have corrected the spec, delete that pod.",
		})
	stages = append(stages, b.watchStages()...)
	handOver := b.handOverOutcome()
	stages = append(stages,
		composite.Stage{Name: "hand-over", Outcome: handOver},
		composite.Stage{Name: "endpoints", Outcome: b.endpointsOutcome()},
		composite.Stage{Name: "root", Outcome: b.rootOutcome()},
		b.adoptionStage())
	plan := composite.Plan{
		Stages:     stages,
		Namespaces: namespacesOf(b.spec),
		Ready:      b.readyMessage() + b.reportCRDs(),
		Conclude:   func(composite.Verdict) { b.report(handOver) },
	}
	if b.phase != withDavit {
		plan.ReadyReason = v1alpha1.ReasonHandedOver
	}
	return plan
}

// finalize stops the controller while its rights, redis and the repo server are
// still there, so that it never acts on a half-removed Argo CD.
func (b *bootstrap) finalize() composite.Plan {
	if b.namespaceGone() || len(b.ours)+len(b.leaving) == 0 {
		return composite.Plan{}
	}
	// A spec that sync refuses must not keep its resource from being deleted.
	valid := validate(b.spec) == nil
	if !valid {
		b.spec.Pod = v1alpha1.Pod{}
	}
	stages := []composite.Stage{{Name: "leaving", Keep: b.leaving}, b.handOverStage(true)}
	p := b.controllerPart()
	if running := b.Child(p.Resource, p.namespace, p.name); running != nil && !b.given[p] {
		stop := composite.Remove("controller", running)
		if valid && !slices.Contains(b.misfits(), running) {
			// Deleting the StatefulSet would not wait for its pod; scaling it down does.
			stop = composite.Stage{Name: "controller", Gate: true, Children: []composite.Object{b.controllerStatefulSet(false)}}
		}
		if !stopped(running) {
			stages = append(stages, stop)
		}
	}
	return composite.Plan{Stages: append(stages, composite.Remove("argocd", b.ours...)), Namespaces: namespacesOf(b.spec)}
}

func stopped(observed *composite.Observed) bool {
	var set appsv1.StatefulSet
	observed.Decode(&set)
	return set.Spec.Replicas != nil && *set.Spec.Replicas == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration >= set.Generation
}

func (b *bootstrap) controllerPart() part {
	return part{composite.StatefulSets, b.spec.Namespace, string(controller)}
}

func (b *bootstrap) namespaceGone() bool {
	return crds.NamespaceLost(b.Request, b.spec.Namespace) != ""
}

func namespacesOf(spec v1alpha1.ArgoCDBootstrapSpec) []string {
	if spec.Operator == nil {
		return []string{spec.Namespace}
	}
	return []string{spec.Namespace, spec.Operator.Namespace}
}

// adoptionStage stalls on what an earlier bootstrap has left, also where this one wants nothing of that name.
func (b *bootstrap) adoptionStage() composite.Stage {
	objects := b.AllRelated(composite.CronJobs)
	for _, p := range b.parts {
		if !b.given[p] {
			objects = append(objects, b.Related(p.Resource, p.namespace, p.name))
		}
	}
	return composite.Stage{Name: "leftovers", Outcome: b.AwaitAdoption(objects...)}
}
