package crds

import (
	"bytes"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

const (
	maxDefinitions = 500

	crdKind = "CustomResourceDefinition"
)

// definition is one CRD of a source.
type definition struct {
	name  string
	json  []byte
	where string
	// version and sha256 are set for a file of upstream's.
	version, sha256 string
	// keep is set if there is no JSON, and the CRD in the cluster serves.
	keep bool
	// templated is Document.Templated.
	templated bool
}

func (d definition) decode() (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if d.keep {
		return crd, nil
	}
	unknown, err := strictjson.UnmarshalStrict(d.json, crd)
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.where, err)
	}
	if d.version != "" {
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, versionAnnotation, d.version)
	}
	return crd, nil
}

// collection gathers the CRDs of several files.
type collection struct {
	definitions []definition
	// documents also counts the CRDs that were there already.
	documents int
}

// addFile refuses a file that holds anything but well-formed CRDs.
func (c *collection) addFile(reader *manifest.Reader, content []byte, where string) error {
	documents, err := read(reader, content, where)
	if err != nil {
		return err
	}
	before := len(c.definitions)
	for _, document := range documents {
		if err := c.add(document); err != nil {
			return err
		}
	}
	added := c.definitions[before:]
	return inParallel(len(added), func(i int) error {
		_, err := added[i].decode()
		return err
	})
}

func (c *collection) add(document Document) error {
	d := definition{name: document.Name, json: document.JSON, where: document.Where, templated: document.Templated}
	switch wanted := apiextensionsv1.SchemeGroupVersion.String(); {
	case document.Kind != crdKind:
		return fmt.Errorf("%s is not a CRD; remove it from the source", d.where)
	case document.APIVersion != wanted:
		return fmt.Errorf("%s has apiVersion %q; only %s is served", d.where, document.APIVersion, wanted)
	case d.name == "":
		return fmt.Errorf("%s: the CRD has no metadata.name", d.where)
	}
	c.documents++
	if i := c.index(d.name); i >= 0 {
		if bytes.Equal(d.json, c.definitions[i].json) {
			return nil
		}
		return fmt.Errorf("%s differs from %s; keep one of them", d.where, c.definitions[i].where)
	}
	if len(c.definitions) == maxDefinitions {
		return fmt.Errorf("%s: the sources hold more than %d CRDs", d.where, maxDefinitions)
	}
	c.definitions = append(c.definitions, d)
	return nil
}

func (c *collection) index(name string) int {
	return slices.IndexFunc(c.definitions, func(d definition) bool { return d.name == name })
}
