// Package render gives davit's answers offline, from the same code as the hook
// server. It does no I/O.
package render

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/pod"
)

// Renderer holds what an answer depends on, beside the request.
type Renderer struct {
	Settings *pod.Settings
	Now      time.Time
	// Namespace is given to namespaced parents that name none; by default "default".
	Namespace string
}

// Result is the objects to print, and what they leave unsaid.
type Result struct {
	Objects []manifest.Document
	Notes   []string
}

// Preview returns the children of all stages of each of davit's resources among docs.
func (r Renderer) Preview(docs []manifest.Document) (Result, error) {
	return r.eachParent(docs, func(parent admitted, result *Result) error {
		response, err := parent.controller.Preview(parent.stored, r.Settings, r.Now)
		if err != nil {
			return err
		}
		result.add(response.Children...)
		return nil
	})
}

// Answer answers a hook request, as captured from Metacontroller.
func (r Renderer) Answer(request manifest.Document) (*composite.Response, error) {
	kind := gjson.GetBytes(request.JSON, "parent.kind").Str
	controller := kinds.Find(kind)
	if controller == nil {
		return nil, request.Errorf("parent.kind", "%q is not one of davit's kinds; a hook request has parent and children, and manifests go to -f", kind)
	}
	response, err := controller.Sync(request.JSON, r.Settings, r.Now)
	if err != nil {
		return nil, request.Errorf("", "%w", err)
	}
	return response, nil
}

func (r *Result) add(objects ...json.RawMessage) {
	for _, object := range objects {
		r.Objects = append(r.Objects, manifest.Document{JSON: object})
	}
}

// admitted is a parent as its file has it, and as the API server would store it.
type admitted struct {
	manifest.Document
	controller *composite.Controller
	stored     []byte
}

// eachParent goes on after a fault, so that one run reports them all.
func (r Renderer) eachParent(docs []manifest.Document, render func(admitted, *Result) error) (Result, error) {
	var result Result
	var errs []error
	seen := map[identity]manifest.Document{}
	for _, doc := range docs {
		if !doc.IsDavit() {
			note, err := stray(doc)
			if errs = append(errs, err); note != "" {
				result.Notes = append(result.Notes, note)
			}
			continue
		}
		stored, err := manifest.AdmitIn(doc, r.Namespace)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if first, ok := seen[identify(stored)]; ok {
			result.Notes = append(result.Notes, doc.Locate("")+": replaces "+first.Locate("")+" when both are applied")
		}
		seen[identify(stored)] = doc
		if err := render(admitted{doc, kinds.Find(doc.Kind), stored}, &result); err != nil {
			errs = append(errs, doc.Errorf("", "%w", err))
		}
	}
	if len(seen) == 0 {
		result.Notes = append(result.Notes, "the input has none of davit's resources")
	}
	return result, errors.Join(errs...)
}

// stray looks at a document of another group that has the kind of one of davit's.
func stray(doc manifest.Document) (note string, err error) {
	if kinds.Find(doc.Kind) == nil {
		return "", nil
	}
	parent := kinds.Find(doc.Kind).Parent
	if manifest.Misspells(doc.APIVersion, parent.APIVersion) || doc.APIVersion == v1alpha1.Version {
		return "", doc.Errorf("apiVersion", "%q is not served; did you mean %q?", doc.APIVersion, parent.APIVersion)
	}
	if doc.Group() == "argoproj.io" {
		return doc.Locate("") + ": skipped: this is upstream's kind, which `davit convert` turns into davit's", nil
	}
	return "", nil
}

type identity struct{ apiVersion, kind, namespace, name string }

func identify(object []byte) identity {
	fields := gjson.GetManyBytes(object, "apiVersion", "kind", "metadata.namespace", "metadata.name")
	return identity{fields[0].Str, fields[1].Str, fields[2].Str, fields[3].Str}
}

func (i identity) key() string {
	if i.namespace == "" {
		return i.name
	}
	return i.namespace + "/" + i.name
}
