package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// davit's labels on a revision, beside operator.ReleaseLabel. The helm command copies them to the revisions that it makes.
const (
	// revisionLabel holds the number of a revision that davit made, and so tells it from such a copy.
	revisionLabel = v1alpha1.Group + "/revision"
	// operationLabel says whether davit made it as an install or an upgrade.
	operationLabel = v1alpha1.Group + "/operation"
	// hooksDoneLabel names the event whose hooks have all succeeded, so that another try does not repeat them.
	hooksDoneLabel = v1alpha1.Group + "/hooks-done"
	// customizedLabel holds a hash of the patches and images together with their result.
	customizedLabel = v1alpha1.Group + "/customized"
	// archiveLabel holds the start of the chart's SHA-256.
	archiveLabel = v1alpha1.Group + "/archive"
)

// maxHistory is the default of the helm command.
const maxHistory = 10

// history is Helm's store of one release, with its revisions read once. A revision holds the whole chart, and
// Helm would decode all of them several times in one upgrade. Here only the latest and the deployed one are whole.
type history struct {
	driver.Driver
	// revisions are in the order of their numbers.
	revisions []*releasev1.Release
	// owners are the values of operator.ReleaseLabel on them.
	owners []string
	// creating, if set, completes a revision before it is first stored.
	creating func(*releasev1.Release)
}

func readHistory(ctx context.Context, client *kube.Client, store driver.Driver, namespace, name string) (*history, error) {
	h := &history{Driver: store}
	options := metav1.ListOptions{LabelSelector: "owner=helm,name=" + name, Limit: 1}
	err := kube.AwaitRights(ctx, func(ctx context.Context) error {
		h.revisions, h.owners = nil, nil
		return kube.Each(ctx, kube.Of(client, secrets, namespace), options, func(secret *unstructured.Unstructured) error {
			labels := secret.GetLabels()
			version, _ := strconv.Atoi(labels["version"])
			info := &releasev1.Info{Status: common.Status(labels["status"])}
			h.revisions = append(h.revisions, &releasev1.Release{Name: name, Namespace: namespace, Version: version, Info: info, Labels: labels})
			if owner := labels[operator.ReleaseLabel]; owner != "" {
				h.owners = append(h.owners, owner)
			}
			return nil
		})
	})
	if err != nil {
		return nil, kube.Error(err, "listing the revisions of the Helm release "+name)
	}
	slices.SortFunc(h.revisions, func(a, b *releasev1.Release) int { return a.Version - b.Version })
	for i, outline := range h.revisions {
		if outline != h.last() && outline != h.deployed() {
			continue
		}
		stored, err := store.Get(fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, outline.Version))
		whole, ok := stored.(*releasev1.Release)
		if err != nil || !ok || whole.Info == nil || whole.Chart == nil || whole.Chart.Metadata == nil {
			return nil, kube.Error(cmp.Or(err, errors.New("it is damaged")), fmt.Sprintf("reading revision %d of the Helm release %s", outline.Version, name))
		}
		h.revisions[i] = whole
	}
	return h, nil
}

// last returns nil for a release with no revision.
func (h *history) last() *releasev1.Release {
	if len(h.revisions) == 0 {
		return nil
	}
	return h.revisions[len(h.revisions)-1]
}

// deployed returns the latest revision that has succeeded, or nil.
func (h *history) deployed() *releasev1.Release {
	for _, revision := range slices.Backward(h.revisions) {
		if revision.Info.Status == common.StatusDeployed {
			return revision
		}
	}
	return nil
}

func (h *history) nextVersion() int {
	if last := h.last(); last != nil {
		return last.Version + 1
	}
	return 1
}

// installed is false for a release that has no revision, or that was uninstalled with --keep-history.
func (h *history) installed() bool {
	return h.last() != nil && h.last().Info.Status != common.StatusUninstalled
}

// preInstalled tells whether all pre-install hooks have succeeded in a revision since the last uninstall.
func (h *history) preInstalled() bool {
	for _, revision := range slices.Backward(h.revisions) {
		if revision.Info.Status == common.StatusUninstalled {
			break
		}
		if madeByDavit(revision) && revision.Labels[hooksDoneLabel] == string(releasev1.HookPreInstall) {
			return true
		}
	}
	return false
}

func madeByDavit(revision *releasev1.Release) bool {
	return revision.Labels[revisionLabel] == strconv.Itoa(revision.Version)
}

// abandonedAfter is how long the helm command may leave a revision pending before it counts as killed.
const abandonedAfter = 15 * time.Minute

// Query answers from memory. Helm asks only by the release's name, and by status.
func (h *history) Query(labels map[string]string) (found []helmrelease.Releaser, err error) {
	for _, revision := range h.revisions {
		if status, given := labels["status"]; !given || status == revision.Info.Status.String() {
			found = append(found, revision)
		}
	}
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found, nil
}

// Create stores a new revision.
func (h *history) Create(key string, created helmrelease.Releaser) error {
	revision := created.(*releasev1.Release)
	h.creating(revision)
	h.revisions = append(h.revisions, revision)
	return h.Driver.Create(key, revision)
}

// Update passes over revision 0, which stands for an operator that was installed without Helm, and is never stored.
func (h *history) Update(key string, updated helmrelease.Releaser) error {
	revision := updated.(*releasev1.Release)
	if revision.Version == 0 {
		return nil
	}
	return h.Driver.Update(key, revision)
}
