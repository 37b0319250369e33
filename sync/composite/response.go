package composite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Response is the answer to a sync or finalize request.
type Response struct {
	// Parent is not sent; it says whose answer this is.
	Parent types.NamespacedName
	// Namespaces are not sent either. They are those in which the parent may have children.
	Namespaces []string
	// Due is not sent either. It is the first Job that a stage waits for, and that has not started.
	Due *batchv1.Job

	Status      Status
	Children    []json.RawMessage
	ResyncAfter time.Duration
	Finalized   bool
}

func (r *Request) response() *Response {
	return &Response{Parent: types.NamespacedName{Namespace: r.Parent.GetNamespace(), Name: r.Parent.GetName()}, Status: r.parent.status}
}

// Wire gives the JSON form in pieces, so that large children are not copied again.
func (r *Response) Wire() ([][]byte, error) {
	status, err := json.Marshal(r.Status)
	if err != nil {
		return nil, fmt.Errorf("encoding the status: %w", err)
	}
	pieces := append(make([][]byte, 0, 2*len(r.Children)+4), []byte(`{"status":`), status, []byte(`,"children":[`))
	comma := []byte{','}
	for i, child := range r.Children {
		if i > 0 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, child)
	}
	end := []byte{']'}
	if r.ResyncAfter > 0 {
		end = strconv.AppendFloat(append(end, `,"resyncAfterSeconds":`...), r.ResyncAfter.Seconds(), 'f', -1, 64)
	}
	if r.Finalized {
		end = append(end, `,"finalized":true`...)
	}
	return append(pieces, append(end, '}')), nil
}

// MarshalJSON gives the wire form in one piece.
func (r *Response) MarshalJSON() ([]byte, error) {
	pieces, err := r.Wire()
	return bytes.Join(pieces, nil), err
}
