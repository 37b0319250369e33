// Package fielddiff finds the fields in which two decoded objects differ. It does no I/O.
package fielddiff

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
)

// Change says how an object or a field differs.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// Field is one field that differs.
type Field struct {
	Path   string `json:"path"`
	Change Change `json:"change"`
	Old    any    `json:"old,omitempty"`
	New    any    `json:"new,omitempty"`
}

// Between returns the fields that differ, ordered by their paths.
func Between(before, after map[string]any) []Field { return diffValues("", before, after) }

// diffValues takes nil for a field that is absent.
func diffValues(path string, before, after any) (changes []Field) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch {
	case reflect.DeepEqual(before, after):
		return nil
	case wasMap && isMap, before == nil && len(newMap) > 0, after == nil && len(oldMap) > 0:
		keys := slices.Concat(slices.Collect(maps.Keys(oldMap)), slices.Collect(maps.Keys(newMap)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			changes = append(changes, diffValues(childPath(path, key), oldMap[key], newMap[key])...)
		}
		return changes
	case wasList && isList:
		return diffLists(path, oldList, newList)
	case before == nil:
		return []Field{{Path: path, Change: Added, New: after}}
	case after == nil:
		return []Field{{Path: path, Change: Removed, Old: before}}
	}
	return []Field{{Path: path, Change: Changed, Old: before, New: after}}
}

// diffLists passes over the end that both share, so that one new item does not show all after it as changed.
func diffLists(path string, before, after []any) (changes []Field) {
	for len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	item := func(list []any, i int) any {
		if i < len(list) {
			return list[i]
		}
		return nil
	}
	for i := range max(len(before), len(after)) {
		changes = append(changes, diffValues(fmt.Sprintf("%s[%d]", path, i), item(before, i), item(after, i))...)
	}
	return changes
}

var plainKey = regexp.MustCompile(`^[-_a-zA-Z0-9]+$`)

func childPath(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return fmt.Sprintf("%s[%q]", path, key)
	case path == "":
		return key
	}
	return path + "." + key
}
