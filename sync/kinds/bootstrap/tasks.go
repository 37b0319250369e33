package bootstrap

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

const (
	workerDeadline = 5 * time.Minute
	credentialsDir = "/etc/davit/repository" //nolint:gosec // A path.
)

func workerLabels(parent string) map[string]string {
	return map[string]string{nameLabel: "argocd-bootstrap", instanceLabel: composite.Name(parent)}
}

func (b *bootstrap) workerLabels() map[string]string { return workerLabels(b.Parent.GetName()) }

func (b *bootstrap) workerPod() pod.Spec {
	return pod.Spec{Labels: b.workerLabels(), Containers: []corev1.Container{{Name: "worker"}}, Overrides: pod.ForWorkers(b.spec.Pod)}
}

// own makes a name's suffix unique to this parent: other kinds share davit's
// namespace, and an earlier bootstrap of this name may have orphaned its children.
func (b *bootstrap) own(name string) string { return name + "-" + composite.Hash(b.Parent.GetUID()) }

// account has the report that all workers share. Only the watch ever runs beside another.
func (b *bootstrap) account(name string) task.Account {
	return task.Account{Name: b.ownName(name), Labels: b.workerLabels(), Report: b.ownName("report"), Role: b.ownName(name + "-report")}
}

func (b *bootstrap) ownName(name string) string {
	return composite.Name(b.Parent.GetName(), b.own(name))
}

// seedPod returns a pod with the repository's credentials and authorities, and the input that points to them.
func (b *bootstrap) seedPod() (pod.Spec, SeedInput) {
	repository, spec := b.spec.Repository, b.workerPod()
	in := SeedInput{
		Owner: b.Parent.GetUID(), Namespace: b.spec.Namespace, Labels: b.spec.CommonLabels,
		Project: b.spec.Project, Root: b.spec.RootApplication,
		URL: repository.URL, Revision: repository.Revision, Path: repository.Path, KnownHosts: repository.KnownHosts,
		DeployKey: OverSSH(repository.URL) && repository.SecretRef == nil,
		Retry:     !upstream.Before(upstream.Version(b.image), "v3.2.0"),
	}
	if repository.SecretRef != nil {
		in.CredentialsDir = credentialsDir
		spec.Mount("repository", credentialsDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: repository.SecretRef.Name}})
	}
	if address, err := url.Parse(repository.URL); err == nil && repository.CABundle != nil {
		in.CAFile, in.CAHost = spec.MountCA(repository.CABundle), address.Hostname()
	}
	in.Extras = b.extras(&spec)
	return spec, in
}

// extras mounts the Secrets of the further repositories.
func (b *bootstrap) extras(spec *pod.Spec) *Extras {
	root := b.spec.Repository
	if len(b.spec.ExtraConfig)+len(b.spec.CmdParams)+len(b.spec.Repositories) == 0 && rootOptions(root) == 0 {
		return nil
	}
	extras := &Extras{Settings: b.spec.ExtraConfig, Params: b.spec.CmdParams, Recurse: root.Recurse, Helm: root.Helm, Kustomize: root.Kustomize}
	for i, given := range b.spec.Repositories {
		repository := Repository{Repository: given}
		if given.SecretRef != nil {
			suffix := fmt.Sprint("-", i+1)
			repository.CredentialsDir = credentialsDir + suffix
			spec.Mount("repository"+suffix, repository.CredentialsDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: given.SecretRef.Name}})
		}
		extras.Repositories = append(extras.Repositories, repository)
	}
	return extras
}

// crdStage gives the namespace no commonLabels: under label tracking, they could have Argo CD prune it.
func (b *bootstrap) crdStage() composite.Stage {
	return crds.Needs{
		Namespace: b.spec.Namespace,
		Sources:   b.spec.CRDs,
		Labels:    b.workerLabels(),
		Pod:       pod.ForWorkers(b.spec.Pod),
		Repeat:    cmp.Or(crds.NamespaceLost(b.Request, b.spec.Namespace), b.crdLostSince(b.status.Runs.CRDs)),
	}.WithUpstream(b.Request, upstream.ArgoCD, b.image, b.liveImage(), b.status.CRDs).Stage(b.Request, &b.status.Runs.CRDs)
}

func (b *bootstrap) seedStage() composite.Stage {
	spec, in := b.seedPod()
	seed := task.Task{
		Name:         "seed",
		Template:     task.Template{Call: SeedWorker.Call(in), Account: b.account("seed"), Pod: spec, Deadline: workerDeadline},
		Inputs:       b.seedInputs(in),
		Labels:       b.workerLabels(),
		WhileRunning: []task.Grant{{Namespace: b.spec.Namespace, Rules: b.seedRules(true)}},
	}
	return seed.Stage(b.Request, &b.status.Runs.Seed, task.Want{Repeat: func(latest *v1alpha1.Run) string {
		if b.record.Redis == "" {
			return "The record in ConfigMap " + RecordConfigMap + " is missing."
		}
		return b.crdLostSince(latest)
	}})
}

// seedInputs lists the fields whose change seeds again. A new field counts only once it is listed.
func (b *bootstrap) seedInputs(in SeedInput) []any {
	repository := b.spec.Repository
	return []any{
		SeedInput{
			Owner: in.Owner, Namespace: in.Namespace, Labels: in.Labels, Project: in.Project, Root: in.Root,
			URL: in.URL, Revision: in.Revision, Path: in.Path, KnownHosts: in.KnownHosts,
			DeployKey: in.DeployKey, CredentialsDir: in.CredentialsDir, CAFile: in.CAFile, CAHost: in.CAHost,
			Extras: in.Extras,
		},
		v1alpha1.GitRepository{
			URL: repository.URL, Revision: repository.Revision, Path: repository.Path, KnownHosts: repository.KnownHosts,
			SecretRef: repository.SecretRef, CABundle: pod.CAInputs(repository.CABundle),
		},
		pod.Inputs(b.spec.Pod),
	}
}

// handOverStage runs its worker whenever there is work for it, and once
// more on deletion: the watch may not have seen an ArgoCD resource yet.
func (b *bootstrap) handOverStage(deleting bool) composite.Stage {
	// The task's name is stored in the names of its Jobs.
	handOver := b.partsTask("release", HandOverWorker)
	handOver.Inputs = []any{deleting, pod.Inputs(b.spec.Pod)}
	var want task.Want
	switch {
	case b.handOverDue():
		want.Repeat = task.Because(fmt.Sprintf("Of Argo CD's objects, %d are handed over and %d wait for that.", len(b.record.HandedOver), len(b.leaving)))
	case !deleting:
		want.Mode = task.RunOnRequest
	}
	return handOver.Stage(b.Request, &b.status.Runs.HandOver, want)
}

// partsTask is a task that may change and delete Argo CD's parts. It lacks its inputs.
func (b *bootstrap) partsTask(name string, worker task.Worker[PartsInput, task.NoReport]) task.Task {
	in := PartsInput{Owner: b.Parent.GetUID(), Namespace: b.spec.Namespace}
	for _, p := range b.parts {
		in.Children = append(in.Children, p.child())
	}
	account := b.account(name)
	rules := slices.Concat(recordRules(), partsRules(b.parts, false), []rbacv1.PolicyRule{rbac.Rule(argoGroup, "argocds", "patch")})
	return task.Task{
		Name:     name,
		Template: task.Template{Call: worker.Call(in), Account: account, Pod: b.workerPod(), Deadline: workerDeadline},
		Labels:   b.workerLabels(),
		WhileRunning: []task.Grant{
			{Namespace: b.spec.Namespace, Rules: rules},
			{Name: "davit:" + account.Name, Rules: partsRules(b.parts, true)},
		},
		IgnoreRunAnnotation: true,
	}
}
