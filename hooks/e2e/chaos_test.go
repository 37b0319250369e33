//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// recovery outlasts the longest back-off of a Job, and a run after it.
const recovery = 10 * time.Minute

// place holds one parent after another.
type place struct {
	next func() (member, bool)
	// changes and deletions weigh what happens to its parent.
	changes, deletions int

	member   *member
	revision int
	deleting bool
	// orphaned is set from an orphaning deletion until the parent is created again, and has adopted its children.
	orphaned bool
}

type chaos struct {
	estate
	random  *rand.Rand
	places  []*place
	witness *witness
	counts  map[string]int
	faults  []*fault
	team    classTeam
}

// TestChaos is `make chaos`. The seed fixes the choices; what each one hits depends on timing too.
func TestChaos(t *testing.T) {
	faults, _ := strconv.Atoi(os.Getenv("FAULTS"))
	if faults == 0 {
		t.Skip("run it with `make chaos`")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	require.NoError(t, err, "SEED")
	c := &chaos{estate: newEstate(t), random: rand.New(rand.NewPCG(seed, 0)), counts: map[string]int{}} //nolint:gosec // repeatable on purpose
	c.witness, c.team = newWitness(c.estate), newClassCase(t, c.minio.Endpoint(), "").team()
	c.layOut()
	c.armFaults()

	for done := 0; done < faults; {
		c.churn()
		if c.strike() {
			done++
		}
		time.Sleep(time.Duration(c.random.IntN(4000)) * time.Millisecond)
		c.witness.look()
	}
	c.endFaults(100)

	calm := time.Now()
	// Kubernetes can wait ten minutes before it replaces the killed pod of a Job, and a schedule waits for that Job.
	kubetest.Within(t, 10*time.Minute+recovery, c.settled)
	t.Logf("all parents converged %s after the last fault", time.Since(calm).Round(time.Second))
	c.witness.check()
	c.requireKeysWork()
	for _, p := range c.places {
		if p.member != nil {
			c.remove(p)
		}
	}
	kubetest.Within(t, recovery, c.settled)
	kubetest.Eventually(t, c.nothingIsLeft)
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		t.Logf("%4d %s", c.counts[name], name)
	}
}

func (c *chaos) layOut() {
	always := func(build func() member) func() (member, bool) { return func() (member, bool) { return build(), true } }
	managers, ordered := 0, always(func() member { return bucketOfClass(c.team) })
	host := os.Getenv("NODE_IP")
	require.NotEmpty(c, host, "NODE_IP must name an address of this machine that pods can reach")
	c.places = []*place{
		{next: always(c.bootstrap), changes: 2, deletions: 1},
		{next: always(c.operator), changes: 2, deletions: 2},
		{next: always(c.release), changes: 2, deletions: 1},
		{next: always(c.chart(host)), changes: 2, deletions: 1},
		{next: ordered, changes: 3, deletions: 2},
		{next: ordered, changes: 3},
		{next: always(c.bucket), changes: 3, deletions: 3},
		{next: always(c.bucketWithKeys), changes: 3, deletions: 2},
		{next: always(c.bucketWithKeys), changes: 3},
		{next: always(c.exportEveryMinute), changes: 2},
		{next: always(c.exportOnce)},
		{next: always(c.exportWithExtras), deletions: 2},
		// By turns, since the two would be in conflict.
		{changes: 3, deletions: 3, next: always(func() member {
			if managers++; managers%2 == 0 {
				return c.clusterManager()
			}
			return c.manager()
		})},
	}
	c.places = append(c.places, &place{next: c.onceBackedUp(c.restore)}, &place{next: c.onceBackedUp(c.restoreOfAPart), deletions: 2})
}

// onceBackedUp makes a restore as soon as there is a backup in S3.
func (c *chaos) onceBackedUp(restore func(backup string) member) func() (member, bool) {
	return func() (member, bool) {
		for _, name := range slices.Sorted(maps.Keys(c.witness.backups)) {
			if c.witness.backups[name] != "minutely" {
				return restore(name), true
			}
		}
		return member{}, false
	}
}

// churn fills each empty place, and now and then changes or deletes a parent.
func (c *chaos) churn() {
	for _, p := range c.places {
		switch roll := c.random.IntN(100); {
		case p.member == nil:
			if m, ok := p.next(); ok {
				p.member, p.revision, p.deleting = &m, 0, false
				c.change(p, "created")
			}
		case p.orphaned:
			_ = c.adopt(p) // it goes on in the next round
		case p.deleting:
			_ = c.gone(p) // it is looked at again in the next round
		case roll < p.changes:
			p.revision++
			c.change(p, "changed")
		case roll < p.changes+p.deletions:
			c.remove(p)
		}
	}
}

func (c *chaos) change(p *place, what string) {
	kubetest.Eventually(c, func() error { return p.member.apply(p.revision) })
	c.counts[p.member.kind+" "+what]++
}

func (c *chaos) remove(p *place) {
	c.kubectl("delete", "--wait=false", "--ignore-not-found", "--namespace="+p.member.namespace, p.member.ref())
	c.counts[p.member.kind+" deleted"]++
	p.deleting = true
}

func (c *chaos) gone(p *place) error {
	parent, err := kubetest.Find[kubetest.Parent](p.member.namespace, p.member.ref())
	if !apierrors.IsNotFound(err) {
		return errors.Join(fmt.Errorf("%s is not gone: %w", p.member.ref(), parent.Shows(v1alpha1.ReasonDeleting)), err)
	}
	p.member = nil
	return nil
}

// adopt does what the manual says after an orphaning deletion. It returns nil once the parent is back and Ready.
func (c *chaos) adopt(p *place) error {
	m := p.member
	switch parent, err := kubetest.Find[kubetest.Parent](m.namespace, m.ref()); {
	case apierrors.IsNotFound(err):
		return errors.Join(fmt.Errorf("%s is being created again", m.ref()), m.apply(p.revision))
	case err != nil || parent.DeletionTimestamp != nil:
		return errors.Join(fmt.Errorf("%s is not gone: %w", m.ref(), parent.Shows(v1alpha1.ReasonDeleting)), err)
	}
	_, err := installDavit("", "adopt", m.ref(), "--namespace="+m.namespace)
	err = errors.Join(err, m.ready())
	p.orphaned = err != nil
	return err
}

func (c *chaos) settled() error {
	c.witness.look()
	var errs []error
	for _, p := range c.places {
		switch {
		case p.member == nil:
		case p.orphaned:
			errs = append(errs, c.adopt(p))
		case p.deleting:
			errs = append(errs, c.gone(p))
		default:
			c.rerunIfRejected(*p.member)
			errs = append(errs, p.member.ready())
		}
	}
	return errors.Join(errs...)
}

// rerunIfRejected gives the one help that a parent may need: a restore never writes refused objects later by itself.
func (c *chaos) rerunIfRejected(m member) {
	parent, err := kubetest.Find[kubetest.Parent](m.namespace, m.ref())
	if err == nil && parent.Shows(v1alpha1.ReasonObjectsRejected) == nil && parent.Annotations[v1alpha1.RunAnnotation] == "" {
		c.kubectl("annotate", "--namespace="+m.namespace, m.ref(), v1alpha1.RunAnnotation+"=again")
		c.counts[m.kind+" run again"]++
	}
}

// requireKeysWork lists each bucket with the keys that davit issued for it.
func (c *chaos) requireKeysWork() {
	var secrets []corev1.Secret
	for _, namespace := range []string{c.minio.Namespace, c.team.namespace} {
		found := slices.DeleteFunc(kubetest.List[corev1.Secret](c, namespace, "secrets", ""), func(secret corev1.Secret) bool {
			return !strings.HasSuffix(secret.Name, "-app-keys")
		})
		require.NotEmpty(c, found, namespace)
		secrets = append(secrets, found...)
	}
	for _, secret := range secrets {
		_, err := c.minio.MC("", "alias", "set", "app", "http://127.0.0.1:9000", string(secret.Data["AWS_ACCESS_KEY_ID"]), string(secret.Data["AWS_SECRET_ACCESS_KEY"]))
		require.NoError(c, err, secret.Name)
		_, err = c.minio.MC("", "ls", "app/"+string(secret.Data["BUCKET_NAME"]))
		require.NoError(c, err, secret.Name)
	}
}

// nothingIsLeft follows the deletion of all parents.
func (c *chaos) nothingIsLeft() error {
	users, err := c.minio.MC("", "admin", "user", "ls", "s3")
	if strings.Contains(users, "davit-") {
		err = fmt.Errorf("keys are left: %s", users)
	}
	for _, suffix := range []string{"", "-operator", "-release", "-chart"} {
		for _, left := range kubetest.List[metav1.PartialObjectMetadata](c, c.argocd+suffix, "deployments.apps", "") {
			err = errors.Join(err, fmt.Errorf("Deployment %s/%s is left", left.Namespace, left.Name))
		}
	}
	return errors.Join(err, noBindingOfARun(c.T, ""))
}

// kubectl tries again, since the API server may have only just returned.
func (c *chaos) kubectl(args ...string) {
	c.Helper()
	kubetest.Eventually(c, func() error {
		_, err := kubetest.Try("", args...)
		return err
	})
}
