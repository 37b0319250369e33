package composite

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	// hashAnnotation on a workload tells which answer it was last given.
	hashAnnotation = v1alpha1.Group + "/spec-hash"
	blankHash      = "0000000000000000"

	// maxChildSize leaves room, within the 256 KiB of an object's annotations, for
	// the copy of the answer that Metacontroller keeps in one.
	maxChildSize = 240 << 10
)

// child is a desired child in wire form.
type child struct {
	key  objectKey
	kind string
	json json.RawMessage
	// hash is set for a workload whose rollout is waited for.
	hash string
}

func (c child) isWorkload() bool { return c.hash != "" }

func (c child) String() string { return describe(c.kind, c.key.namespace, c.key.name) }

// encode is the one way from a typed object to the wire. Metacontroller would
// create any kind in any namespace, so both are confined here.
func (w *walk) encode(objects []Object, namespaces []string) ([]child, error) {
	children := make([]child, 0, len(objects))
	for _, object := range objects {
		resource, namespace := resourceOf(object), object.GetNamespace()
		c := child{key: objectKey{resource.group(), namespace, object.GetName()}, kind: resource.Kind}
		workload := resource == Deployments || resource == StatefulSets
		switch {
		case !slices.Contains(w.controller.Children, resource):
			return nil, fmt.Errorf("a %T is not a declared child of %s", object, w.controller.Parent.Kind)
		case !w.mayPlace(resource, namespace, namespaces):
			return nil, fmt.Errorf("%s is outside the namespaces of %s", c, w.Ref())
		case w.decided[c.key] && !workload:
			// Tasks share their account, and only the first word on a child is sent.
			children = append(children, c)
			continue
		}
		if err := settle(object); err != nil {
			return nil, &RefusalError{Stalled(v1alpha1.ReasonInvalidSpec, "%s: %v", c, err)}
		}
		object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind))
		var err error
		if c.json, c.hash, err = marshal(object, workload); err != nil {
			return nil, fmt.Errorf("encoding %s: %w", c, err)
		}
		if len(c.json) > maxChildSize {
			return nil, &RefusalError{Stalled(v1alpha1.ReasonInvalidSpec,
				"%s would be %d KiB, and Metacontroller can apply %d KiB. Move large text out of the spec, into a ConfigMap.",
				c, len(c.json)>>10, maxChildSize>>10)}
		}
		children = append(children, c)
	}
	return children, nil
}

func (r *Request) mayPlace(resource Resource, namespace string, others []string) bool {
	clusterParent := r.controller.Parent.Cluster
	if resource.Cluster {
		return clusterParent && namespace == ""
	}
	return namespace != "" && (namespace == r.Home() || clusterParent && slices.Contains(others, namespace))
}

func marshal(object Object, hashed bool) (text []byte, hash string, err error) {
	if hashed {
		annotations := map[string]string{}
		maps.Copy(annotations, object.GetAnnotations())
		annotations[hashAnnotation] = blankHash
		object.SetAnnotations(annotations)
	}
	if text, err = json.Marshal(object); err != nil {
		return nil, "", err
	}
	// In every kind that has a status, that is the last field.
	if status := gjson.GetBytes(text, "status"); status.Exists() {
		text = append(text[:len(text)-len(`,"status":}`)-len(status.Raw)], '}')
	}
	if hashed {
		// Filling the hash into the text saves encoding the object twice.
		sum := sha256.Sum256(text)
		hash = hex.EncodeToString(sum[:len(blankHash)/2])
		const before = `"` + hashAnnotation + `":"`
		copy(text[bytes.Index(text, []byte(before+blankHash))+len(before):], hash)
	}
	return text, hash, nil
}
