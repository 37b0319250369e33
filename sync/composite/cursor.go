package composite

import (
	"strings"

	"github.com/tidwall/gjson"
)

// betweenValues is what may stand between one key or value and the next.
const betweenValues = " \t\r\n,:"

// cursor reads valid JSON once, from front to back. gjson finds the end of a value
// before it hands that over, so descending with it reads the text again at each level.
type cursor struct {
	// rest starts at a key, a value or the end of an object.
	rest string
}

func newCursor(text string) *cursor { return &cursor{strings.TrimLeft(text, betweenValues)} }

func (c *cursor) advance(n int) { c.rest = strings.TrimLeft(c.rest[n:], betweenValues) }

func (c *cursor) atObject() bool { return strings.HasPrefix(c.rest, "{") }

func (c *cursor) atNothing() bool { return c.rest == "" || strings.HasPrefix(c.rest, "null") }

// next returns the value at the cursor, and moves past it.
func (c *cursor) next() gjson.Result {
	value := gjson.Parse(c.rest)
	if value.Type == gjson.JSON {
		// Parse does not look for the end. This takes the first of a run of documents.
		value = gjson.Get(c.rest, "..0")
	}
	c.advance(len(value.Raw))
	return value
}

// keys yields those of the object at the cursor, each with the cursor at its value.
// A value that the caller leaves unread is passed over, as is one that is no object.
func (c *cursor) keys(yield func(string) bool) {
	if !c.atObject() {
		c.next()
		return
	}
	wanted := true
	for c.advance(1); c.rest[0] != '}'; {
		key := c.next().Str
		unread := len(c.rest)
		if wanted = wanted && yield(key); len(c.rest) == unread {
			c.next()
		}
	}
	c.advance(1)
}

// since returns the text of the value that was read after start was copied from the cursor.
func (c *cursor) since(start cursor) string {
	return strings.TrimRight(start.rest[:len(start.rest)-len(c.rest)], betweenValues)
}
