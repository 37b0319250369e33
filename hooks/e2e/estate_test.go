//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/cli"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const estateKey = "a key for the estate's backups"

// estate is what parents of all kinds need around them, for the tests of faults and upgrades.
type estate struct {
	*testing.T
	minio kubetest.MinIO
	// argocd is Argo CD's namespace, and the stem of cluster-wide names.
	argocd, rollouts string
}

// member is a parent that can be made in an estate.
type member struct {
	kind, namespace, name string
	// spec gives the spec's fields at a revision, in YAML's flow style. The witness follows the text revision-N into the children.
	spec func(revision int) string
}

func (m member) ref() string { return strings.ToLower(m.kind) + "s.davit.dev/" + m.name }

func (m member) apply(revision int) error {
	_, err := kubetest.Try(fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", m.kind, m.name, m.spec(revision)),
		"apply", "--namespace="+m.namespace, "-f", "-")
	return err
}

func (m member) ready() error {
	parent, err := kubetest.Find[kubetest.Parent](m.namespace, m.ref())
	if err != nil {
		return err
	}
	return parent.Shows(v1alpha1.ReasonReady)
}

func newEstate(t *testing.T) estate {
	t.Helper()
	e := estate{T: t, minio: kubetest.StartMinIO(t, kubetest.Namespace(t)), argocd: kubetest.Namespace(t), rollouts: kubetest.Namespace(t)}
	var out bytes.Buffer
	require.Zero(t, cli.Run(t.Context(), []string{"crds", "ensure", "rollouts"}, nil, &out, &out), &out)
	kubetest.Apply(t, e.argocd, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: backups},
		stringData: {backup.key: %q, aws.access.key.id: %s, aws.secret.access.key: %s}}`, estateKey, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey))
	e.smallVolume()
	t.Cleanup(func() {
		kubetest.Kubectl(t, "delete", "--ignore-not-found", "--wait=false", "pv/"+e.argocd, "namespace/"+e.argocd+"-operator", "namespace/"+e.argocd+"-release",
			"namespace/"+e.argocd+"-chart", "crd/widgets."+e.argocd+".example.com")
	})
	return e
}

// smallVolume binds the claim "small" to a tmpfs that a pod holds, since few
// provisioners on a test cluster enforce a size.
func (e estate) smallVolume() {
	kubetest.Apply(e, e.argocd, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: volume}, spec: {terminationGracePeriodSeconds: 1,
		securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}},
		volumes: [{name: small, emptyDir: {medium: Memory, sizeLimit: 8Mi}}],
		containers: [{name: hold, image: %q, command: [sleep, "86400"], volumeMounts: [{name: small, mountPath: /small}],
			securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, kubetest.BusyboxImage()))
	kubetest.Kubectl(e, "-n", e.argocd, "wait", "--for=condition=Ready", "pod/volume", "--timeout="+kubetest.Patience.String())
	kubetest.Apply(e, e.argocd, fmt.Sprintf(`
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {storageClassName: small, capacity: {storage: 8Mi}, accessModes: [ReadWriteOnce],
  hostPath: {type: Directory, path: "/var/lib/kubelet/pods/%[2]s/volumes/kubernetes.io~empty-dir/small"}}}`, e.argocd, kubetest.Get[corev1.Pod](e, e.argocd, "pods/volume").UID))
	kubetest.Apply(e, e.argocd, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: small},
  spec: {storageClassName: small, volumeName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Mi}}}}`, e.argocd))
}

func (e estate) bucket() member {
	return member{"Bucket", e.minio.Namespace, "bucket-" + rand.String(5), func(revision int) string {
		return fmt.Sprintf(`endpoint: %q, credentials: {secretRef: {name: minio}}, deletionPolicy: Delete, verifyEvery: 1h, tags: {at: revision-%d}`, e.minio.Endpoint(), revision)
	}}
}

// bucketWithKeys rotates its keys with each revision.
func (e estate) bucketWithKeys() member {
	m := e.bucket()
	plain := m.spec
	m.spec = func(revision int) string {
		return plain(revision) + fmt.Sprintf(", quota: 1Gi, access: [{name: app, role: ReadWrite, revision: %d, overlap: 1m}]", revision+1)
	}
	return m
}

func rolloutsRevision(revision int) string {
	return fmt.Sprintf(`version: v1.9.1, env: [{name: REVISION, value: revision-%d}],
		extraRules: [{apiGroups: [""], resources: [configmaps], resourceNames: [revision-%[1]d], verbs: [get]}]`, revision)
}

func (e estate) manager() member {
	return member{"RolloutManager", e.rollouts, "rollouts", rolloutsRevision}
}

func (e estate) clusterManager() member {
	return member{"ClusterRolloutManager", "", "cluster", func(revision int) string { return "namespace: " + e.rollouts + ", " + rolloutsRevision(revision) }}
}

// bootstrap is Ready with no Git server: that is Synced's concern.
func (e estate) bootstrap() member {
	return member{"ArgoCDBootstrap", "", e.argocd, func(revision int) string {
		return fmt.Sprintf(`namespace: %s, repository: {url: "https://git.%[1]s.svc/cluster.git", path: revision-%d}`, e.argocd, revision)
	}}
}

func (e estate) operator() member {
	c := operatorCase{e.T, e.argocd + "-operator", e.argocd + ".example.com"}
	return member{"OperatorInstall", "", c.name, func(revision int) string {
		return fmt.Sprintf(`namespace: %s, image: %q, args: [%s], probes: {port: 8086}, crds: [{inline: %q}], %s, env: [{name: REVISION, value: revision-%d}]`,
			c.name, kubetest.OperatorImage(), c.group, c.crd("first", fmt.Sprint("revision ", revision)), operatorDeleteAll, revision)
	}}
}

// release installs an operator with a webhook from its manifests, into a namespace of the same name.
func (e estate) release() member {
	c := operatorCase{e.T, e.argocd + "-release", e.argocd + "-release.example.com"}
	return member{"OperatorInstall", "", c.name, func(revision int) string {
		return fmt.Sprintf("manifests: [{inline: %q}], %s", strings.ReplaceAll(webhookRelease, "CASE", c.name)+c.crd(), releaseFields(c, revision))
	}}
}

// chart installs the same operator from a chart, which has a hook.
func (e estate) chart(host string) func() member {
	c, repository := operatorCase{e.T, e.argocd + "-chart", e.argocd + "-chart.example.com"}, newChartRepository(e.T, host)
	const hook = `{apiVersion: v1, kind: ConfigMap, metadata: {name: migration, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}}`
	repository.publish("1.0.0", map[string]string{
		"templates/all.yaml": strings.ReplaceAll(webhookRelease, "CASE", c.name) + hook,
		"crds/widgets.json":  c.crd(),
	})
	return func() member {
		return member{"OperatorInstall", "", c.name, func(revision int) string {
			return fmt.Sprintf("chart: {repository: %q, name: shop, version: 1.0.0}, %s", repository.url, releaseFields(c, revision))
		}}
	}
}

// releaseFields give an operator its revision. It runs one pod at a time, since each registers a certificate of its own.
func releaseFields(c operatorCase, revision int) string {
	return fmt.Sprintf(`namespace: %s, images: [{name: operator, newName: %q}], %s, patches: [{target: {kind: Deployment},
		patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "REVISION", "value": "revision-%d"}},
			{"op": "add", "path": "/spec/strategy", "value": {"type": "Recreate"}}]'}]`, c.name, kubetest.OperatorImage(), operatorDeleteAll, revision)
}

// bucketOfClass is a team's, and rotates its keys with each revision.
func bucketOfClass(team classTeam) member {
	return member{"Bucket", team.namespace, "ordered-" + rand.String(5), func(revision int) string {
		return fmt.Sprintf(`className: %s, deletionPolicy: Delete, verifyEvery: 1h, tags: {at: revision-%d},
			access: [{name: app, role: ReadWrite, revision: %d, overlap: 1m}]`, team.class, revision, revision+1)
	}}
}

func (e estate) s3Storage() string {
	return fmt.Sprintf(`storage: {backend: s3, secretName: backups, bucket: backups, endpoint: %q}`, e.minio.Endpoint())
}

func (e estate) exportOnce() member {
	return member{"ArgoCDExport", e.argocd, "once-" + rand.String(5), func(int) string { return e.s3Storage() }}
}

func (e estate) exportWithExtras() member {
	m := e.exportOnce()
	m.spec = func(int) string { return e.s3Storage() + ", extras: [{kind: ConfigMap, names: [kube-root-ca.crt]}]" }
	return m
}

func (e estate) exportEveryMinute() member {
	return member{"ArgoCDExport", e.argocd, "minutely", func(revision int) string {
		return fmt.Sprintf(`schedule: "* * * * *", retention: {keepLast: 500}, storage: {secretName: backups, claimName: small},
			pod: {env: [{name: REVISION, value: revision-%d}]}`, revision)
	}}
}

func (e estate) restore(backup string) member {
	return member{"ArgoCDRestore", e.argocd, "back-" + rand.String(5), func(int) string { return "from: {" + e.s3Storage() + "}, backup: " + backup }}
}

func (e estate) restoreOfAPart(backup string) member {
	m := e.restore(backup)
	whole := m.spec(0)
	m.spec = func(int) string { return whole + ", include: [{kind: ConfigMap, names: [argocd-cm]}]" }
	return m
}

// requireOpen verifies backups by name, each with the export that reported it.
func (e estate) requireOpen(backups map[string]string) {
	e.Helper()
	require.NotEmpty(e, backups)
	dir := e.TempDir()
	for name, text := range map[string]string{"backup.key": estateKey, "aws.access.key.id": kubetest.MinIOAccessKey, "aws.secret.access.key": kubetest.MinIOSecretKey} {
		require.NoError(e, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	unpack := exec.CommandContext(e.Context(), "tar", "-x", "-C", dir)
	unpack.Stdin = strings.NewReader(kubetest.Kubectl(e, "-n", e.argocd, "exec", "volume", "--", "tar", "-c", "-C", "/", "small"))
	require.NoError(e, unpack.Run())
	for name, export := range backups {
		args := []string{"backup", "verify", "--secret-dir=" + dir, "--endpoint=" + e.minio.Endpoint(), "s3://backups/" + name}
		if export == "minutely" {
			args = append(args[:3], filepath.Join(dir, "small", name))
		}
		var out bytes.Buffer
		assert.Zero(e, cli.Run(e.Context(), args, nil, &out, &out), &out)
		assert.Contains(e, out.String(), ": verified")
	}
}

func allReady(members ...member) func() error {
	return func() error {
		var errs []error
		for _, m := range members {
			errs = append(errs, m.ready())
		}
		return errors.Join(errs...)
	}
}
