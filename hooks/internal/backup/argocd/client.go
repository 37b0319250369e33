package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"

	"github.com/davit-dev/davit/hooks/internal/kube"
)

const (
	pageSize = "500"

	// Asking for less spares both sides the work on a body that nobody reads.
	acceptMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Client talks to the API server. Its errors are the server's own.
type Client struct {
	kube   *kube.Client
	dryRun bool
	// actAs has the user that the client acts as, for the namespaces where that is not its own.
	actAs map[string]string
}

// NewClient adds what a backup needs to the one client: lists that stream, and writes that skip the answer's body.
func NewClient(client *kube.Client) *Client { return &Client{kube: client, actAs: map[string]string{}} }

// DryRun returns a client whose writes are checked by the server, and not stored.
func (c *Client) DryRun() *Client {
	dry := *c
	dry.dryRun = true
	return &dry
}

func (c *Client) at(request *rest.Request, kind *Kind, namespace string) *rest.Request {
	actAs(request, c.actAs[namespace])
	root := "/apis"
	if kind.Group() == "" {
		root = "/api"
	}
	return request.AbsPath(root, kind.APIVersion).Namespace(namespace).Resource(kind.Resource)
}

// Get returns one object.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	result := c.at(c.kube.REST.Get(), ref.Kind, ref.Namespace).Name(ref.Name).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	text, _ := result.Raw()
	object := &unstructured.Unstructured{}
	return object, kjson.UnmarshalCaseSensitivePreserveInts(text, &object.Object)
}

// Create creates an object.
func (c *Client) Create(ctx context.Context, kind *Kind, object *unstructured.Unstructured) error {
	post := func(validation string) error {
		return c.write(ctx, c.at(c.kube.REST.Post(), kind, object.GetNamespace()), validation, object.Object)
	}
	err := post(metav1.FieldValidationStrict)
	// A history that an older CRD shortens changes nothing that Argo CD does.
	if unknown := UnknownFields(err); len(unknown) > 0 && !slices.ContainsFunc(unknown, func(field string) bool { return !strings.HasPrefix(field, "status.") }) {
		return post(metav1.FieldValidationIgnore)
	}
	return err
}

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// UnknownFields returns the fields for which a write was refused because the API server would drop them.
func UnknownFields(err error) (fields []string) {
	if apierrors.IsBadRequest(err) {
		for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
			fields = append(fields, match[1])
		}
	}
	return fields
}

// Update replaces an object, unless it has changed since it was read.
func (c *Client) Update(ctx context.Context, kind *Kind, object *unstructured.Unstructured) error {
	return c.write(ctx, c.at(c.kube.REST.Put(), kind, object.GetNamespace()).Name(object.GetName()), metav1.FieldValidationStrict, object.Object)
}

func (c *Client) write(ctx context.Context, request *rest.Request, validation string, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if c.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Param("fieldManager", kube.FieldManager).Param("fieldValidation", validation).
		SetHeader("Content-Type", "application/json").SetHeader("Accept", acceptMetadata).Body(text).Do(ctx).Error()
}

// Delete deletes an object, unless it has changed since it was read. What it owns stays.
func (c *Client) Delete(ctx context.Context, kind *Kind, object *unstructured.Unstructured) error {
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationOrphan),
		Preconditions:     &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())},
	}
	if c.dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	text, err := json.Marshal(options)
	if err != nil {
		return err
	}
	return c.at(c.kube.REST.Delete(), kind, object.GetNamespace()).Name(object.GetName()).
		SetHeader("Content-Type", "application/json").Body(text).Do(ctx).Error()
}

// List hands over the objects of a kind as they arrive, and holds one at a time.
func (c *Client) List(ctx context.Context, kind *Kind, namespace string, visit func(*unstructured.Unstructured) error) error {
	return c.list(ctx, kind, namespace, "application/json", visit)
}

// ListMetadata is List for a caller that needs only metadata.
func (c *Client) ListMetadata(ctx context.Context, kind *Kind, namespace string, visit func(*unstructured.Unstructured) error) error {
	return c.list(ctx, kind, namespace, acceptMetadataList, visit)
}

func (c *Client) list(ctx context.Context, kind *Kind, namespace, accept string, visit func(*unstructured.Unstructured) error) error {
	for next := ""; ; {
		request := c.at(c.kube.REST.Get(), kind, namespace).SetHeader("Accept", accept).Param("limit", pageSize)
		if next != "" {
			request.Param("continue", next)
		}
		body, err := request.Stream(ctx)
		// When the list's snapshot has expired, the server offers to go on from the same name in a newer one.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
			if offered := status.ErrStatus.Continue; offered != "" && offered != next {
				next = offered
				continue
			}
		}
		if err != nil {
			return err
		}
		next, err = readPage(body, visit)
		_ = body.Close()
		if err != nil || next == "" {
			return err
		}
	}
}

// readPage fails on a body that ends early: half a list must not pass for all of it.
func readPage(body io.Reader, visit func(*unstructured.Unstructured) error) (next string, err error) {
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(body)
	if _, err := decoder.Token(); err != nil {
		return "", err
	}
	var list metav1.ListMeta
	for decoder.More() {
		field, err := decoder.Token()
		if err != nil {
			return "", err
		}
		switch field {
		case "items":
			err = readItems(decoder, visit)
		case "metadata":
			err = decoder.Decode(&list)
		default:
			err = decoder.Decode(new(any))
		}
		if err != nil {
			return "", err
		}
	}
	_, err = decoder.Token()
	return list.Continue, err
}

func readItems(decoder kjson.Decoder, visit func(*unstructured.Unstructured) error) error {
	if start, err := decoder.Token(); err != nil || start == nil {
		return err
	}
	for decoder.More() {
		var item any
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		object, ok := item.(map[string]any)
		if !ok {
			return errors.New("the list holds an item that is no object")
		}
		if err := visit(&unstructured.Unstructured{Object: object}); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
