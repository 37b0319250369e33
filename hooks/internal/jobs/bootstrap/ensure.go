package bootstrap

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// seededAnnotation holds a fingerprint of each value that davit wrote into an
// object. A value that no longer fits its fingerprint is someone else's.
const seededAnnotation = v1alpha1.Group + "/seeded"

// seed is one object that outlives the bootstrap.
type seed struct {
	resource schema.GroupVersionResource
	// object is a pointer to the typed object without its values; nil if it is not to be created.
	object any
	name   string
	// fill writes the values, into a new object or one that exists.
	fill func(*editor)
	// rotates has the watch carry changes too: their source is a Secret, which sync cannot see.
	rotates bool
}

// ensure creates a seed if it is missing, and with carry brings its values up to date.
// It returns the values that it left as others wrote them.
func (c Cluster) ensure(ctx context.Context, namespace string, s seed, carry bool) (left []string, err error) {
	client := c.Client.Resource(s.resource).Namespace(namespace)
	id := s.resource.Resource + "/" + s.name
	err = kube.RetryRaces(ctx, func() error {
		live, err := c.find(ctx, s.resource, namespace, s.name)
		switch {
		case err != nil:
			return err
		case live == nil && s.object == nil, live != nil && !carry:
			return nil
		case live == nil:
			return c.create(ctx, namespace, s)
		}
		next := live.DeepCopy()
		left, err = edit(next, s.fill, false)
		if err != nil || equality.Semantic.DeepEqual(live, next) {
			return err
		}
		c.Log.InfoContext(ctx, "updating", "object", id)
		_, err = client.Update(ctx, next, updating)
		return kube.Error(err, "updating "+id)
	})
	for i, field := range left {
		left[i] = id + " " + field
	}
	return left, err
}

func (c Cluster) create(ctx context.Context, namespace string, s seed) error {
	id := s.resource.Resource + "/" + s.name
	object, err := kube.Unstructured(s.object)
	if err != nil {
		return err
	}
	if _, err := edit(object, s.fill, true); err != nil {
		return err
	}
	c.Log.InfoContext(ctx, "creating", "object", id)
	_, err = c.Client.Resource(s.resource).Namespace(namespace).Create(ctx, object, creating)
	if apierrors.IsNotFound(err) && s.resource.Group == argoGroup {
		return bootstrap.CRDMissing.Errorf("creating %s: %w", id, err)
	}
	return kube.Error(err, "creating "+id)
}

// editor changes the values of an object that are davit's, and no others.
type editor struct {
	object *unstructured.Unstructured
	// frozen is an object that Git or a controller manages: differences are only noted.
	frozen bool
	// isNew is set for an object that is not stored yet.
	isNew bool
	ours  map[string]string
	left  []string
	err   error
}

func edit(object *unstructured.Unstructured, fill func(*editor), isNew bool) ([]string, error) {
	if fill == nil {
		return nil, nil
	}
	annotations := object.GetAnnotations()
	frozen := tracked(object) || len(object.GetOwnerReferences()) > 0
	e := &editor{object: object, frozen: frozen, isNew: isNew}
	if json.Unmarshal([]byte(annotations[seededAnnotation]), &e.ours) != nil || e.ours == nil {
		e.ours = map[string]string{}
	}
	before := maps.Clone(e.ours)
	fill(e)
	if e.err != nil || maps.Equal(before, e.ours) {
		return e.left, e.err
	}
	text, err := json.Marshal(e.ours)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", seededAnnotation, err)
	}
	return e.left, unstructured.SetNestedField(object.Object, string(text), "metadata", "annotations", seededAnnotation)
}

func (e *editor) get(path ...string) string {
	value, _, _ := unstructured.NestedString(e.object.Object, path...)
	return value
}

func (e *editor) put(value string, path ...string) {
	if value == "" {
		unstructured.RemoveNestedField(e.object.Object, path...)
	} else if err := unstructured.SetNestedField(e.object.Object, value, path...); err != nil {
		e.err = fmt.Errorf("setting %s of %s: %w", strings.Join(path, "."), e.object.GetName(), err)
	}
}

// set gives a field a value, or removes it for "", unless someone else wrote or removed it.
func (e *editor) set(value string, path ...string) {
	e.carry(strings.Join(path, "."), e.get(path...), value, func() { e.put(value, path...) })
}

// setObject is set for a pointer to a struct, which counts as one value. An empty one is none.
func (e *editor) setObject(value any, path ...string) {
	var wanted map[string]any
	if text, err := json.Marshal(value); err != nil || json.Unmarshal(text, &wanted) != nil {
		e.err = fmt.Errorf("%s has no form as a JSON object", strings.Join(path, "."))
		return
	}
	live, _, _ := unstructured.NestedMap(e.object.Object, path...)
	e.carry(strings.Join(path, "."), canonical(live), canonical(wanted), func() {
		if len(wanted) == 0 {
			unstructured.RemoveNestedField(e.object.Object, path...)
		} else if err := unstructured.SetNestedMap(e.object.Object, wanted, path...); err != nil {
			e.err = fmt.Errorf("setting %s of %s: %w", strings.Join(path, "."), e.object.GetName(), err)
		}
	})
}

func canonical(object map[string]any) string {
	if len(object) == 0 {
		return ""
	}
	// What was decoded from JSON encodes again, with its keys in order.
	text, _ := json.Marshal(object)
	return string(text)
}

// claim counts a field as davit's if it still has a default that davit wrote without noting it.
func (e *editor) claim(value string, path ...string) {
	if !e.frozen && value != "" && e.get(path...) == value {
		e.ours[strings.Join(path, ".")] = fingerprint(value)
	}
}

// carry calls write if a field must change from live to value, and is davit's to change.
func (e *editor) carry(field, live, value string, write func()) {
	switch {
	case live == value:
		// A spec that has caught up with someone's edit makes the value davit's again.
		if !e.frozen && value != "" {
			e.ours[field] = fingerprint(value)
		}
	case e.frozen || fingerprint(live) != e.ours[field]:
		if value != "" {
			e.left = append(e.left, field)
		}
	case value == "":
		write()
		delete(e.ours, field)
	default:
		write()
		e.ours[field] = fingerprint(value)
	}
}

// setData makes data hold these entries, and drops the others that davit wrote.
func (e *editor) setData(entries map[string]string) {
	for field := range maps.Clone(e.ours) {
		if key, ok := strings.CutPrefix(field, "data."); ok && entries[key] == "" {
			e.set("", "data", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		e.set(entries[key], "data", key)
	}
}

// moveTo gives a repository's Secret its encoded url, and reports whether it has that. Credentials belong to one url:
// a new one ends all entries, whoever wrote them, and none are to be written beside a url that someone else chose.
func (e *editor) moveTo(url string) bool {
	before := e.get("data", "url")
	if e.set(url, "data", "url"); e.get("data", "url") != url {
		return false
	}
	if before != url {
		e.object.Object["data"] = map[string]any{"url": url}
		maps.DeleteFunc(e.ours, func(field, _ string) bool { return field != "data.url" && strings.HasPrefix(field, "data.") })
	}
	return true
}

// setOnce fills an empty field with a value that must then never change.
func (e *editor) setOnce(value string, path ...string) {
	if !e.frozen && e.get(path...) == "" {
		e.put(value, path...)
	}
}

// setLines makes a text hold these lines. Others' lines stay, and davit's earlier ones go.
func (e *editor) setLines(lines []string, path ...string) {
	field := strings.Join(path, ".")
	var kept, ours []string
	for line := range strings.Lines(e.get(path...)) {
		line = strings.TrimRight(line, "\r\n")
		mine := slices.Contains(strings.Fields(e.ours[field]), fingerprint(line))
		if mine && !slices.Contains(lines, line) {
			continue
		}
		if kept = append(kept, line); mine {
			ours = append(ours, fingerprint(line))
		}
	}
	added := false
	for _, line := range lines {
		if !slices.Contains(kept, line) {
			kept, ours, added = append(kept, line), append(ours, fingerprint(line)), true
		}
	}
	switch marks := strings.Join(ours, " "); {
	case e.frozen && added:
		e.left = append(e.left, field)
	case !e.frozen && (added || marks != e.ours[field]):
		e.put(strings.Join(kept, "\n")+"\n", path...)
		e.ours[field] = marks
	}
}

func fingerprint(value string) string {
	if value == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:5])
}
