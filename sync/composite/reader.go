package composite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// The limits of a request. They bound its memory: three bytes of JSON can become a struct of hundreds.
const (
	// maxObjectSize is above what etcd stores.
	maxObjectSize = 4 << 20
	// maxObjects bounds the children, and the related objects.
	maxObjects = 10000
	// maxTopFields bounds the fields beside an object's metadata.
	maxTopFields = 32
	// maxValues bounds what is decoded at once.
	maxValues = 20000
)

var errNoObject = errors.New("must be an object")

// reader decodes a request one object at a time, so that it stops at the first that breaks a limit.
// A plain json.Unmarshal can check the limits only afterwards. With it, a request with 200,000 tiny
// children takes the server to 148 MiB, past its pod's limit; see the test of hostile requests in hooks/e2e.
type reader struct {
	*json.Decoder
	request *Request
	source  *io.LimitedReader
	// limit is the size of the largest object.
	limit int64
}

func newReader(request *Request, body io.Reader, limit int64) reader {
	source := &io.LimitedReader{R: body, N: limit}
	return reader{Decoder: json.NewDecoder(source), request: request, source: source, limit: limit}
}

func readerOf(request *Request, body []byte) reader {
	return newReader(request, bytes.NewReader(body), maxObjectSize)
}

// members calls read for each member of the object that comes next. A null has none.
func (d reader) members(read func(key string) error) error {
	start, err := d.Token()
	if err != nil || start == nil {
		return err
	}
	if start != json.Delim('{') {
		return errNoObject
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		if err := read(key.(string)); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

// limited calls read, and fails if that takes more text than one object may have.
func (d reader) limited(read func() error) error {
	start := d.InputOffset()
	d.source.N = d.limit + 1
	err := read()
	// The decoder reads ahead, so it can use up the limit on an object that fits.
	cut := d.source.N == 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
	if cut || d.InputOffset()-start > d.limit {
		return fmt.Errorf("is larger than %d MiB", d.limit>>20)
	}
	d.source.N = d.limit
	return err
}

func (d reader) object(group string) (*Observed, error) {
	o := &Observed{request: d.request, group: group, content: map[string]json.RawMessage{}}
	member := func(key string) error {
		if key == "metadata" {
			return d.Decode(&o.metadata)
		}
		if len(o.content) == maxTopFields {
			return fmt.Errorf("has more than %d fields", maxTopFields)
		}
		var text json.RawMessage
		err := d.Decode(&text)
		o.content[key] = text
		return err
	}
	err := d.limited(func() error { return d.members(member) })
	o.Namespace, o.Name = o.metadata.Namespace, o.metadata.Name
	return o, err
}

// index reads the children, or the related objects.
func (d reader) index(field string) (index, error) {
	found := index{byKey: map[objectKey]*Observed{}}
	err := d.members(func(group string) error {
		if !strings.Contains(group, ".") {
			return errNoObject
		}
		if len(found.groups) < maxObjects {
			found.groups = append(found.groups, group)
		}
		return d.members(func(key string) error {
			observed, err := d.object(group)
			switch {
			case errors.Is(err, errNoObject), err == nil && observed.Name == "":
				return badRequest("%s[%.80q][%.320q] must be an object with metadata.name", field, group, key)
			case err != nil:
				return badRequest("%s[%.80q][%.320q]: %.300s", field, group, key, err)
			case len(found.all) == maxObjects:
				return badRequest("%s holds more than %d objects", field, maxObjects)
			case found.byKey[observed.key()] == nil:
				found.all = append(found.all, observed)
				found.byKey[observed.key()] = observed
			}
			return nil
		})
	})
	if errors.Is(err, errNoObject) {
		err = badRequest("%s must be an object keyed by Kind.apiVersion, each holding an object keyed by namespace/name", field)
	}
	slices.SortFunc(found.all, func(a, b *Observed) int { return a.key().compare(b.key()) })
	return found, err
}

// unmarshal matches names by exact case, as the API server does.
func unmarshal(text []byte, into any) error {
	if hasTooManyValues(text) {
		return fmt.Errorf("it holds more than %d values", maxValues)
	}
	return kjson.Unmarshal(text, into)
}

// hasTooManyValues counts the commas outside of strings.
func hasTooManyValues(text []byte) bool {
	if len(text) <= 2*maxValues {
		return false
	}
	count, quoted := 0, false
	for i := 0; i < len(text) && count <= maxValues; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			count++
		}
	}
	return count > maxValues
}

// marshal is json.Marshal without the escapes for HTML, which can make a text six times as long.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}
