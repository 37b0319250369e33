package composite

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func FuzzCursorAgreesWithGJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, `null`, `[{"a":1}]`, `"}"`, `{"":{"":{}},"a":[[],{"}":"]"}],"a":-1.5e+3}`,
		`{"a\"}":"\\","\u0062":{"c":true,"d":false,"e":null},"f":"a, b: "}`,
		" {\r\n\t\"a\" : { \"b\" : 1 } ,\n \"c\" : [ 1 , 2 ] , \"d\" : 0\n}\n",
	} {
		f.Add(seed)
	}
	var agree func(t *testing.T, c *cursor, want gjson.Result)
	agree = func(t *testing.T, c *cursor, want gjson.Result) {
		start, skipper := *c, *c
		var keys, values []gjson.Result
		if want.IsObject() {
			for key, value := range want.ForEach {
				keys, values = append(keys, key), append(values, value)
			}
		}
		seen := 0
		for key := range c.keys {
			require.Less(t, seen, len(keys))
			require.Equal(t, keys[seen].Str, key)
			agree(t, c, values[seen])
			seen++
		}
		require.Len(t, keys, seen)
		require.Equal(t, want.Raw, c.since(start))
		require.Equal(t, want.Raw, skipper.next().Raw)
		require.Equal(t, *c, skipper)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if json.Valid([]byte(text)) {
			agree(t, newCursor(text), gjson.Get("["+text+"]", "0"))
		}
	})
}

func TestACursorEndsBehindAnObjectThatWasLeftEarly(t *testing.T) {
	c := newCursor(`{"a": {"b": 1, "c": [2], "d": {"e": 3}}, "unread": {"f": 4}, "g": 5}`)
	var keys []string
	for outer := range c.keys {
		if keys = append(keys, outer); outer != "a" {
			continue
		}
		for inner := range c.keys {
			if keys = append(keys, inner); inner == "c" {
				break
			}
		}
	}
	assert.Equal(t, []string{"a", "b", "c", "unread", "g"}, keys)
	assert.Empty(t, c.rest)
}
