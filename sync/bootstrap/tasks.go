package bootstrap

import (
	_ "embed"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	workerDeadline = 5 * time.Minute
	credentialsDir = "/etc/davit/repository" //nolint:gosec // A path.
)

//go:embed placeholders.yaml
var placeholders string

func (b *bootstrap) workerLabels() map[string]string {
	return map[string]string{nameLabel: "argocd-bootstrap", "app.kubernetes.io/instance": composite.Name(b.Parent.GetName())}
}

func (b *bootstrap) workerPod() pod.Spec {
	return pod.Spec{Labels: b.workerLabels(), Containers: []corev1.Container{{Name: "worker"}}, Overrides: b.spec.Pod}
}

// own makes a name's suffix unique to this parent: other kinds share davit's
// namespace, and an earlier bootstrap of this name may have orphaned its children.
func (b *bootstrap) own(name string) string { return name + "-" + composite.Hash(b.Parent.GetUID()) }

func (b *bootstrap) account(name string, grants ...task.Grant) *task.Account {
	return &task.Account{Name: composite.Name(b.Parent.GetName(), b.own(name)), Labels: b.workerLabels(), Grants: grants}
}

// seedPod returns a pod with the repository's credentials and authorities, and the input that points to them.
func (b *bootstrap) seedPod() (pod.Spec, SeedInput) {
	repository, spec := b.spec.Repository, b.workerPod()
	in := SeedInput{
		Owner: b.Parent.GetUID(), Namespace: b.spec.Namespace, Labels: b.spec.CommonLabels,
		Project: b.spec.Project, Root: b.spec.RootApplication,
		URL: repository.URL, Revision: repository.Revision, Path: repository.Path, KnownHosts: repository.KnownHosts,
		DeployKey: overSSH(repository) && repository.SecretRef == nil,
	}
	if repository.SecretRef != nil {
		in.CredentialsDir = credentialsDir
		spec.Mount("repository", credentialsDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: repository.SecretRef.Name}})
	}
	if address, err := url.Parse(repository.URL); err == nil && repository.CABundle != nil {
		in.CAFile, in.CAHost = spec.MountCA(repository.CABundle), address.Hostname()
	}
	return spec, in
}

func overSSH(repository v1alpha1.GitRepository) bool {
	return !strings.HasPrefix(repository.URL, "https://")
}

// crdStage gives the namespace no commonLabels: under label tracking, they could have Argo CD prune it.
func (b *bootstrap) crdStage() composite.Stage {
	return crds.Needs{
		Namespace: b.spec.Namespace, Sources: b.spec.CRDs, Placeholders: placeholders,
		Labels: b.workerLabels(), Pod: b.spec.Pod, Undone: b.namespaceGone() || b.crdLostSince(b.status.Runs.CRDs),
	}.Stage(b.Request, &b.status.Runs.CRDs)
}

func (b *bootstrap) seedStage() composite.Stage {
	spec, in := b.seedPod()
	return task.Task{
		Name: "seed",
		Worker: task.Worker{
			Command: SeedWorker, Input: in, Pod: spec, Deadline: workerDeadline,
			Failures: []task.Failure{CRDMissing, task.InvalidInput.WithFix(
				"The worker cannot use repository.knownHosts, secretRef or caBundle, or Secret %s or %s. Correct the one that its log names.", DeployKeySecret, RedisSecret)},
		},
		Inputs:       []any{in, b.spec.Repository, b.spec.Pod},
		Labels:       b.workerLabels(),
		Account:      b.account("seed"),
		WhileRunning: []task.Grant{{Namespace: b.spec.Namespace, Rules: b.seedRules(true)}},
		Undone:       b.record.Redis == "" || b.crdLostSince(b.status.Runs.Seed),
	}.Stage(b.Request, &b.status.Runs.Seed)
}

// releaseStage runs the release worker whenever there is work for it, and once
// more on deletion: the watch may not have seen an ArgoCD resource yet.
func (b *bootstrap) releaseStage(deleting bool) composite.Stage {
	if !deleting && !b.releaseDue() && b.status.Runs.Release == nil && len(task.Jobs(b.Request, "release")) == 0 {
		return composite.Stage{Name: "release"}
	}
	in := ReleaseInput{Owner: b.Parent.GetUID(), Namespace: b.spec.Namespace}
	for _, p := range b.parts {
		in.Children = append(in.Children, p.child())
	}
	account := b.account("release")
	return task.Task{
		Name:    "release",
		Worker:  task.Worker{Command: ReleaseWorker, Input: in, Pod: b.workerPod(), Deadline: workerDeadline},
		Inputs:  []any{deleting, b.spec.Pod},
		Labels:  b.workerLabels(),
		Account: account,
		WhileRunning: []task.Grant{
			{Namespace: b.spec.Namespace, Rules: append(recordRules(), releaseRules(b.parts, false)...)},
			{Name: "davit:" + account.Name, Rules: releaseRules(b.parts, true)},
		},
		IgnoreRunAnnotation: true,
		Undone:              b.releaseDue(),
	}.Stage(b.Request, &b.status.Runs.Release)
}
