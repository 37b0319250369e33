package restore

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/order"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// contents is what a restore takes from a backup that has been verified and parsed.
// Its objects are named by the namespace that they go to.
type contents struct {
	// manifest is empty for a backup that has none.
	manifest *archive.Manifest
	place    placement
	filter   filter

	objects spool
	// saved has all objects of the backup, and chosen those to restore.
	saved, chosen map[argocd.Ref]bool
	// projects are those of the chosen Applications. One that is not chosen itself is created if it is missing.
	projects map[argocd.Ref]bool
	// others are the namespaces that the backup covers beside Argo CD's, and used those that chosen objects come from.
	others, used []string

	// applications has the chosen Applications and sets, and projectOf the projects of all Applications.
	applications order.Saved
	projectOf    map[argocd.Ref]string
	sets         []savedSet
	// signingKey is the one in argocd-secret.
	signingKey string
}

// loadPinned loads the chosen backup, and pins its content. argocd-operator's has
// no name of its own: an export may move it aside between two attempts.
func loadPinned(ctx context.Context, store storage.Store, key archive.Key, pin *progress, input backup.RestoreInput) (*archive.Backup, *contents, error) {
	if pin.Backup == archive.ImportName && pin.SHA256 != "" {
		entries, err := archive.List(ctx, store)
		if err != nil {
			return nil, nil, err
		}
		if kept := archive.KeptName(pin.SHA256); slices.ContainsFunc(entries, func(e archive.Entry) bool { return e.Name == kept }) {
			pin.Backup = kept
		}
	}
	source, err := archive.Open(ctx, store, pin.Backup, key)
	if err != nil {
		return nil, nil, err
	}
	objects, err := load(ctx, source, input)
	if err != nil {
		return nil, nil, err
	}
	if pin.SHA256 = cmp.Or(pin.SHA256, source.SHA256); pin.SHA256 != source.SHA256 || pin.Backup == archive.ImportName && source.Manifest != nil {
		return nil, nil, backup.BackupNotFound.Errorf("%s was replaced after this restore had chosen it", pin.Backup)
	}
	return source, objects, nil
}

func load(ctx context.Context, source *archive.Backup, input backup.RestoreInput) (*contents, error) {
	filter, err := newFilter(input.Selection)
	if err != nil {
		return nil, err
	}
	manifest := cmp.Or(source.Manifest, &archive.Manifest{})
	c := &contents{
		manifest:  manifest,
		place:     newPlacement(input, manifest.Origin.Namespace),
		filter:    filter,
		objects:   spool{},
		saved:     map[argocd.Ref]bool{},
		chosen:    map[argocd.Ref]bool{},
		projects:  map[argocd.Ref]bool{},
		projectOf: map[argocd.Ref]string{},
		others:    slices.Clone(manifest.ApplicationNamespaces),
	}
	if err := errors.Join(source.Read(ctx, c.add), c.objects.close()); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.place.check(c.others), filter.include.requireMatches("in "+source.Name)); err != nil {
		return nil, err
	}
	if len(c.chosen) == 0 {
		return nil, backup.NothingMatched.Errorf("spec.exclude and the skipped namespaces leave nothing to restore of %s", source.Name)
	}
	return c, nil
}

func (c *contents) add(document archive.Document) error {
	from, to := document.Ref, document.Ref
	from.Namespace = cmp.Or(from.Namespace, c.place.origin)
	to.Namespace = c.place.target(from.Namespace)
	if from.Namespace != c.place.origin && !slices.Contains(c.others, from.Namespace) {
		c.others = append(c.others, from.Namespace)
	}
	if to.Kind == argocd.ConfigMap && to.Name == bootstrap.PendingConfigMap {
		c.readPending(document.JSON)
		return nil
	}
	c.learn(to, document.JSON)
	excluded := c.filter.exclude.count(from, document.Labels)
	c.filter.include.count(from, document.Labels)
	c.saved[to] = true

	switch {
	case excluded || to.Namespace == "":
		return nil
	case !c.filter.includes(from, document.Labels) && to.Kind == argocd.AppProject:
		return c.objects.add(to, document.JSON) // An Application that comes later may need it.
	case !c.filter.includes(from, document.Labels):
		return nil
	case c.chosen[to]:
		return backup.BackupAmbiguous.Errorf("two objects of the backup would become %s; keep them apart with spec.namespaceMapping", to)
	}
	c.chosen[to] = true
	if from.Namespace != c.place.origin && !slices.Contains(c.used, from.Namespace) {
		c.used = append(c.used, from.Namespace)
	}
	switch to.Kind {
	case argocd.Application:
		c.needProject(c.projectOf[to])
	case argocd.ApplicationSet:
		c.sets = append(c.sets, readSet(to, document.JSON))
	}
	if to.Kind.AnyNamespace {
		c.applications.Add(to, argocd.ReadState(document.JSON), c.place.target)
	}
	return c.objects.add(to, document.JSON)
}

// learn notes what an object says about others, whether or not it is restored itself.
func (c *contents) learn(ref argocd.Ref, object []byte) {
	entry := func(name string) string { return gjson.GetBytes(object, "data."+gjson.Escape(name)).Str }
	decoded := func(name string) string {
		text, _ := base64.StdEncoding.DecodeString(entry(name))
		return string(text)
	}
	switch {
	case ref.Kind == argocd.Application:
		c.projectOf[ref] = gjson.GetBytes(object, "spec.project").Str
	case ref.Kind == argocd.ConfigMap && ref.Name == argocd.Parameters:
		c.applications.CreateOnly = order.NeverUpdates(entry("applicationsetcontroller.policy"))
	case ref.Kind == argocd.Secret && ref.Name == argocd.MainSecret:
		c.signingKey = entry(signingKeyEntry)
	case ref.Kind == argocd.Secret && decoded("server") == order.LocalServer && decoded("name") != "":
		c.applications.LocalNames = append(c.applications.LocalNames, decoded("name"))
	}
}

// readPending takes over the plan of a recovery that the backup was made during. Without it, the Applications' own status counts.
func (c *contents) readPending(configMap []byte) {
	var pending order.Pending
	_ = json.Unmarshal([]byte(gjson.GetBytes(configMap, "data."+gjson.Escape(order.PendingEntry)).Str), &pending)
	plan, _ := pending.Plan()
	c.applications.Pending = order.Plan{}
	for ref, step := range plan {
		ref.Namespace = c.place.target(ref.Namespace)
		if step.Parent.Kind != nil {
			step.Parent.Namespace = c.place.target(step.Parent.Namespace)
		}
		c.applications.Pending[ref] = step
	}
}

// formerly returns a live object under each namespace of the backup that goes to its own, as filters name it.
func (c *contents) formerly(live argocd.Ref) (refs []argocd.Ref) {
	for _, from := range append([]string{c.place.origin}, c.others...) {
		if c.place.target(from) == live.Namespace {
			refs = append(refs, argocd.Ref{Kind: live.Kind, Namespace: from, Name: live.Name})
		}
	}
	return refs
}

// excludesLive goes by an object's present labels, which may not be those in the backup.
func (c *contents) excludesLive(live argocd.Ref, labels map[string]string) bool {
	return slices.ContainsFunc(c.formerly(live), func(ref argocd.Ref) bool { return c.filter.exclude.filters.Match(ref, labels) })
}
