package bucket

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// classWorld is a class that serves the namespaces shop and blog, and not the namespace other.
type classWorld struct {
	*synctest.World
	t *testing.T
}

func newClass(t *testing.T, more string) classWorld {
	c := classWorld{t: t, World: synctest.New(t, ClassController(), `{apiVersion: davit.dev/v1alpha1, kind: BucketClass, metadata: {name: standard},
		spec: {endpoint: "http://minio:9000", credentials: {secretRef: {name: admin}}, namespaceSelector: {matchLabels: {buckets: standard}}, `+more+`}}`)}
	c.Settings.ClusterName = "prod"
	for name, label := range map[string]string{"shop": "standard", "blog": "standard", "other": "", "kube-system": ""} {
		c.Related = append(c.Related, synctest.Parse(t, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, uid: %[1]s, labels: {buckets: %q}}}`, name, label)))
	}
	return c
}

// order adds a team's Bucket, a second after the last.
func (c classWorld) order(namespace, name, spec string) *synctest.World {
	team := synctest.New(c.t, Controller(), fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: Bucket,
		metadata: {namespace: %s, name: %s, finalizers: [%s]}, spec: {className: standard, %s}}`, namespace, name, finalizer, spec))
	c.Now = c.Now.Add(time.Second)
	team.Parent.SetUID(types.UID(fmt.Sprint("uid-", c.Now.Unix())))
	team.Parent.SetCreationTimestamp(metav1.NewTime(c.Now))
	c.Related = append(c.Related, team.Parent)
	return team
}

// show syncs the class, and then a team's Bucket.
func (c classWorld) show(team *synctest.World) synctest.Answer {
	c.Settle()
	team.Related = c.Children
	return team.Settle()
}

func (c classWorld) bindings() (names []string) {
	for _, binding := range synctest.OfKind(c.Children, "BucketBinding") {
		names = append(names, binding.GetName())
	}
	slices.Sort(names)
	return names
}

func (c classWorld) spec() v1alpha1.BucketSpec {
	return synctest.As[v1alpha1.BucketBinding](c.t, c.One("BucketBinding")).Spec.Bucket
}

// work starts the world of the only binding.
func (c classWorld) work() *synctest.World {
	w := synctest.New(c.t, BindingController(), `{apiVersion: davit.dev/v1alpha1, kind: BucketBinding}`)
	w.Parent = c.One("BucketBinding")
	w.Provide()
	return w
}

func TestATeamGetsItsBucket(t *testing.T) {
	c := newClass(t, "defaults: {versioning: true, quota: 10Gi, lifecycle: [{expireDays: 1}]}, limits: {quota: 100Gi}")
	team := c.order("shop", "uploads", "lifecycle: [], endpoint: http://mine, image: mine, adopt: true, bucketName: theirs, access: [{name: app, role: ReadWrite}]")
	assert.Equal(t, v1alpha1.ReasonClassMissing, team.Settle().Reason())
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(team).Reason())
	assert.Empty(t, team.Children, "no pod may start yet")
	assert.Equal(t, v1alpha1.BucketSpec{
		Endpoint:       "http://minio:9000",
		Credentials:    v1alpha1.BucketCredentials{SecretRef: &v1alpha1.ObjectRef{Name: "admin"}},
		BucketName:     uniqueBucketName("prod", "shop", "uploads"),
		BucketSettings: v1alpha1.BucketSettings{Versioning: new(true), Quota: new("10Gi"), Lifecycle: []v1alpha1.BucketLifecycleRule{}},
		Access:         []v1alpha1.BucketAccess{{Name: "app", Role: v1alpha1.BucketReadWrite}},
	}, c.spec())

	work := c.work()
	job := running(work)
	input := typedInputOf(work, job)
	assert.Equal(t, "davit-system", job.GetNamespace())
	assert.Equal(t, []string{"prod", "shop/uploads", string(team.Parent.GetUID()), "shop"}, []string{input.ClusterName, input.Resource, input.Owner, input.Cluster.Namespace})
	assert.Nil(t, input.Spare)
	work.Converge()
	assert.Equal(t, v1alpha1.ReasonReady, c.show(team).Reason())
	assert.Equal(t, "uploads-bucket-connection", team.One("ConfigMap").GetName())
	assert.Equal(t, "uploads-app-keys", statusOf(team).Access[0].SecretName)

	team.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "now"})
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(team).Reason())
	assert.Empty(t, statusOf(team).LastHandledRun)
	work.Parent = c.One("BucketBinding")
	work.Finish(running(work), 0)
	work.Settle()
	c.show(team)
	assert.Equal(t, "now", statusOf(team).LastHandledRun)
}

func TestWhatAClassRefuses(t *testing.T) {
	tags := ""
	for i := range 46 {
		tags += fmt.Sprintf("t%d: a, ", i)
	}
	for spec, want := range map[string]string{
		"anonymousAccess: download": "does not allow public buckets",
		`policy: "{}"`:              "does not allow policies",
		"quota: 101Gi":              "at most 100Gi",
		`quota: ""`:                 "at most 100Gi",
		`quota: "0"`:                "at most 100Gi",
		"tags: {" + tags + "}":      "spec.tags may have 45 entries",
		"versioning: false":         "needs versioning",
		"tags: {a: " + strings.Repeat("a", maxClaimSize) + "}": "larger than 8 KiB",
	} {
		c := newClass(t, "limits: {quota: 100Gi}, defaults: {versioning: true, objectLock: {}}")
		team := c.order("shop", "uploads", spec)
		c.order("blog", "uploads", "")
		answer := c.show(team)
		assert.Equal(t, v1alpha1.ReasonRefusedByClass, answer.Reason(), want)
		assert.Contains(t, answer.Message(), want)
		assert.Equal(t, []string{"blog.uploads"}, c.bindings())
		assert.Equal(t, "100Gi", *c.spec().Quota)
		assert.Equal(t, v1alpha1.ReasonReady, c.Ask().Reason())
	}
	c := newClass(t, "allow: {anonymousAccess: true, policy: true}")
	c.order("shop", "a", "anonymousAccess: download")
	c.order("shop", "b", `policy: "{}"`)
	assert.Contains(t, c.show(c.order("other", "c", "")).Message(), "does not serve namespace other")
	assert.Equal(t, []string{"shop.a", "shop.b"}, c.bindings())
}

func TestLimitsOnTheNumberOfBuckets(t *testing.T) {
	c := newClass(t, "limits: {bucketsPerNamespace: 2}")
	first := c.order("shop", "z", "")
	c.order("shop", "w", "")
	last := c.order("shop", "x", "")
	assert.Contains(t, c.show(last).Message(), "allows a namespace 2 Buckets")
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(first).Reason())
	first.Delete()
	first.Step()
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(last).Reason())
	assert.Equal(t, []string{"shop.w", "shop.x"}, c.bindings())

	c = newClass(t, "limits: {bucketsPerNamespace: 500}")
	c.Settle()
	for i := range maxBuckets {
		c.order("shop", fmt.Sprint("b", i), "")
	}
	last = c.order("blog", "late", "")
	c.Step()
	last.Related = c.Children
	assert.Contains(t, last.Ask().Message(), "serves 500 Buckets")
	assert.Len(t, c.bindings(), maxBuckets)
}

func TestNarrowingAClassTakesNothingAway(t *testing.T) {
	c := newClass(t, "allow: {anonymousAccess: true}")
	plain, public := c.order("shop", "plain", ""), c.order("shop", "public", "anonymousAccess: download")
	c.Settle()
	c.SetSpec(map[string]string{"buckets": "none"}, "namespaceSelector", "matchLabels")
	c.SetSpec(1, "limits", "bucketsPerNamespace")
	c.SetSpec(false, "allow", "anonymousAccess")
	assert.Equal(t, v1alpha1.ReasonRefusedByClass, c.show(public).Reason())
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(plain).Reason())
	assert.Equal(t, []string{"shop.plain", "shop.public"}, c.bindings())

	c.SetSpec("no endpoint", "endpoint")
	assert.Equal(t, v1alpha1.ReasonInvalidSpec, c.Settle().Reason())
	assert.Len(t, c.bindings(), 2)
}

func TestAClassInUseWaits(t *testing.T) {
	c := newClass(t, "")
	team := c.order("shop", "uploads", "")
	c.show(team)
	c.Delete()
	assert.Contains(t, c.show(c.order("shop", "late", "")).Message(), "is being deleted")
	assert.Equal(t, v1alpha1.ReasonClassInUse, c.Ask().Reason())
	assert.Contains(t, c.Ask().Message(), "shop/uploads")

	// As after a deletion in the foreground.
	c.Children = nil
	require.False(t, c.Settle().Finalized)
	assert.Equal(t, []string{"shop.uploads"}, c.bindings())

	team.Delete()
	c.Settle()
	assert.Len(t, c.bindings(), 1, "not before the Bucket has seen how it is deleted")
	team.Related = c.Children
	require.False(t, team.Step().Finalized)
	c.Step()
	assert.True(t, c.Ask().Finalized)
	team.Related = c.Children
	assert.True(t, team.Ask().Finalized)
}

func TestASlowDeletionDoesNotStallTheClass(t *testing.T) {
	c := newClass(t, "")
	c.order("shop", "uploads", "")
	c.Settle()
	c.One("BucketBinding").SetDeletionTimestamp(new(metav1.NewTime(c.Now)))
	c.Refuses = func(o *synctest.Object) bool { return o.GetName() == "shop.uploads" }
	c.Settle()
	assert.Equal(t, v1alpha1.ReasonReady, wait(c.World, time.Hour).Reason())
	assert.Empty(t, synctest.OfKind(c.Ask().Children, "BucketBinding"))
}

func TestAClassKeepsItsClusterName(t *testing.T) {
	c := newClass(t, "")
	c.Settings.ClusterName = ""
	c.order("shop", "uploads", "")
	c.Settle()
	name := c.spec().BucketName
	assert.Regexp(t, "^c[0-9a-f]{7}-shop-uploads-[0-9a-f]{10}$", name)

	c.Settings.ClusterName = "prod"
	late := c.order("shop", "late", "")
	assert.Equal(t, v1alpha1.ReasonRefusedByClass, c.show(late).Reason())
	assert.Contains(t, c.Ask().Message(), "Set davit's clusterName to "+name[:8])
	assert.Equal(t, name, c.spec().BucketName)

	c.Related[len(c.Related)-2].Object["status"] = map[string]any{"bucketName": name}
	c.Children = nil
	c.Settle()
	assert.Equal(t, name, c.spec().BucketName, "also once its bindings were deleted")
	c.Settings.ClusterName = name[:8]
	assert.Equal(t, v1alpha1.ReasonProgressing, c.show(late).Reason())
}

func TestUniqueBucketName(t *testing.T) {
	assert.NotEqual(t, uniqueBucketName("c", "shop-a", "b"), uniqueBucketName("c", "shop", "a-b"))
	assert.Regexp(t, "^prod-shop-www-example-com-[0-9a-f]{10}$", uniqueBucketName("prod", "shop", "www.example.com"))
	assert.Regexp(t, "^c{16}-n{17}-b{17}-[0-9a-f]{10}$", uniqueBucketName(strings.Repeat("c", 24), strings.Repeat("n", 63), strings.Repeat("b", 253)))
}

func TestWhatDeletingABindingDoes(t *testing.T) {
	deleted := func(team *synctest.World) {
		team.Delete()
		team.Step()
	}
	for name, c := range map[string]struct {
		arrange func(*synctest.World)
		tasks   []string
	}{
		"the Bucket lives on":   {func(*synctest.World) {}, nil},
		"the Bucket is deleted": {deleted, []string{revokeTask, deleteTask}},
		"it changes its mind": {func(team *synctest.World) {
			deleted(team)
			team.SetSpec("Retain", "deletionPolicy")
		}, []string{revokeTask}},
		"it is orphaned": {func(team *synctest.World) {
			team.Parent.SetFinalizers([]string{metav1.FinalizerOrphanDependents})
			deleted(team)
		}, []string{revokeTask}},
		"it is gone":         {func(team *synctest.World) { team.Parent.SetName("unrelated") }, []string{revokeTask}},
		"it has a successor": {func(team *synctest.World) { team.Parent.SetUID("another") }, []string{revokeTask}},
		"it poses as an orphan of the binding": {func(team *synctest.World) {
			deleted(team)
			team.Parent.SetLabels(map[string]string{"controller-uid": "the-binding"})
		}, []string{revokeTask, deleteTask}},
	} {
		t.Run(name, func(t *testing.T) {
			class := newClass(t, "")
			team := class.order("shop", "uploads", "deletionPolicy: Delete, verifyEvery: 1h, access: [{name: app, role: ReadWrite}]")
			class.show(team)
			class.One("BucketBinding").SetUID("the-binding")
			w := class.work()
			w.Converge()
			c.arrange(team)
			w.Related = []*synctest.Object{team.Parent}
			w.Delete()
			// The team's namespace is being deleted, and holds a CronJob that it has labelled.
			w.Children = slices.DeleteFunc(w.Children, func(o *synctest.Object) bool { return o.GetNamespace() == "shop" })
			w.Children = append(w.Children, synctest.Parse(t, `{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: forged}}`))
			w.Refuses = func(o *synctest.Object) bool { return o.GetNamespace() == "shop" }

			var tasks []string
			for !w.Ask().Finalized {
				job := running(w)
				require.False(t, wait(w, time.Hour).Finalized, "a Job that waits for a free node is not given up")
				tasks = append(tasks, job.GetLabels()["davit.dev/task"])
				w.Finish(job, 0)
			}
			assert.Equal(t, c.tasks, tasks)
		})
	}
}

func TestADeletionThatCannotEndKeepsItsPlace(t *testing.T) {
	c := newClass(t, "limits: {bucketsPerNamespace: 1}")
	c.order("shop", "full", "")
	c.Settle()
	c.One("BucketBinding").SetDeletionTimestamp(new(metav1.NewTime(c.Now)))
	c.Refuses = func(o *synctest.Object) bool { return o.GetName() == "shop.full" }
	assert.Contains(t, c.show(c.order("shop", "next", "")).Message(), "with those that are still being deleted")
}

func TestASuccessorThatIsRefusedDoesNotInheritTheBinding(t *testing.T) {
	c := newClass(t, "")
	team := c.order("shop", "uploads", "")
	c.Settle()
	team.Parent.SetUID("another")
	team.SetSpec("download", "anonymousAccess")
	c.Settle()
	assert.Empty(t, c.bindings())
}

func TestALostBindingIsReplacedForTheDeletion(t *testing.T) {
	for name, lose := range map[string]func(classWorld, *synctest.World){
		"while the spec is refused": func(c classWorld, team *synctest.World) {
			c.SetSpec(false, "allow", "anonymousAccess")
			c.Children = nil
			assert.Equal(t, v1alpha1.ReasonRefusedByClass, c.show(team).Reason())
			require.Len(c.t, c.bindings(), 1)
		},
		"just before the deletion": func(c classWorld, _ *synctest.World) {
			c.Children = synctest.OfKind(c.Children, "ConfigMap")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClass(t, "allow: {anonymousAccess: true}")
			team := c.order("shop", "uploads", "deletionPolicy: Delete, anonymousAccess: download, access: [{name: app, role: ReadWrite}]")
			c.show(team)
			lose(c, team)
			team.Delete()
			team.Related = c.Children
			require.False(t, team.Step().Finalized)
			c.Settle()
			assert.Empty(t, c.spec().AnonymousAccess)
			w := c.work()
			w.Settle()
			assert.Empty(t, synctest.OfKind(w.Children, "Job"))

			team.Related = c.Children
			require.False(t, team.Step().Finalized)
			c.Settle()
			require.Empty(t, c.bindings())
			w.Related = []*synctest.Object{team.Parent}
			w.Delete()
			w.Finish(running(w), 0)
			w.Finish(running(w), 0)
			assert.Equal(t, "The bucket is deleted. Its keys are revoked.", w.Ask().Message())
		})
	}
}

func TestAnIdleBindingWorksOnceTheSpecFits(t *testing.T) {
	c := newClass(t, "")
	team := c.order("shop", "uploads", "")
	c.show(team)
	team.SetSpec("download", "anonymousAccess")
	c.Children = nil
	c.show(team)
	c.work().Settle()
	team.SetSpec("none", "anonymousAccess")
	c.Settle()
	c.work().Converge()
	assert.Equal(t, v1alpha1.ReasonReady, c.show(team).Reason())
}

func TestABindingNamesItsTenant(t *testing.T) {
	c := newClass(t, "")
	team := c.order("shop", "uploads", "")
	c.show(team)
	work := c.work()
	job := running(work)
	assert.Equal(t, "kube-system/shop", typedInputOf(work, job).Tenant)
	work.Finish(job, task.Conflict.Code)

	for value, adopts := range map[string]bool{"true": false, "an-earlier-bucket": false, string(team.Parent.GetUID()): true} {
		work.Parent.SetAnnotations(map[string]string{v1alpha1.AdoptAnnotation: value})
		binding := synctest.As[v1alpha1.BucketBinding](t, work.Parent)
		assert.Equal(t, adopts, bucketOf(&binding).Spec.Adopt, value)
	}

	c = newClass(t, "")
	c.show(c.order("shop", "uploads", ""))
	c.Related = slices.DeleteFunc(c.Related, func(o *synctest.Object) bool { return o.GetName() == "shop" })
	c.Settle()
	assert.Equal(t, "kube-system/shop", c.One("BucketBinding").GetAnnotations()[tenantAnnotation], "after the class was narrowed")
}
