package composite

import (
	"encoding/json"
	"fmt"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// maxNesting is the limit of encoding/json.
const maxNesting = 10000

// valid tells whether text is JSON. gjson is several times faster than encoding/json
// but recurses without a limit, so it gets only text that cannot nest deeply.
func valid(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxNesting {
		return gjson.Valid(text)
	}
	return json.Valid(unsafe.Slice(unsafe.StringData(text), len(text))) //nolint:gosec // read only; saves a copy of up to 32 MiB
}

// maxValues bounds what is taken apart at once: three bytes of JSON can become a struct of hundreds.
const maxValues = 20000

// crowded tells whether valid JSON holds more than maxValues values.
func crowded[T string | []byte](text T) bool {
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

// unmarshal matches names by exact case, as the API server does.
func unmarshal(text []byte, into any) error {
	if crowded(text) {
		return fmt.Errorf("it holds more than %d values", maxValues)
	}
	return kjson.Unmarshal(text, into)
}

func member(object gjson.Result, key string) gjson.Result { return object.Get(gjson.Escape(key)) }

// blanked is an object with one of its values emptied, for a reader that would unescape it in vain.
func blanked(object, value gjson.Result) gjson.Result {
	if value.Type != gjson.String {
		return object
	}
	start := value.Index - object.Index
	return gjson.Parse(object.Raw[:start] + `""` + object.Raw[start+len(value.Raw):])
}

// withoutRecords copies an object but for the records of who applied what, which
// are most of its size and which no kind reads.
func withoutRecords(whole gjson.Result) []byte {
	var slim func(into object, from gjson.Result, inner ...string) object
	slim = func(into object, from gjson.Result, inner ...string) object {
		into = into.open()
		for key, value := range from.ForEach {
			switch {
			case len(inner) == 1 && key.Str == "managedFields", len(inner) == 0 && strings.HasSuffix(key.Str, "/last-applied-configuration"):
			case len(inner) > 0 && key.Str == inner[0] && value.IsObject():
				into = slim(into.key(key.Raw), value, inner[1:]...)
			default:
				into = append(into.key(key.Raw), value.Raw...)
			}
		}
		return into.close()
	}
	return slim(make(object, 0, len(whole.Raw)/2), whole, "metadata", "annotations")
}

// object is JSON text that ends inside an object which is being written.
type object []byte

func (o object) open() object  { return append(o, '{') }
func (o object) close() object { return append(o, '}') }

// key starts a member, given its name in quotes.
func (o object) key(quoted string) object {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(append(o, quoted...), ':')
}

func (o object) text(quoted, value string) object {
	return gjson.AppendJSONString(o.key(quoted), value)
}
