package release

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// mapAt returns the map at a path, and makes it if it is absent or null.
func mapAt(object map[string]any, path ...string) map[string]any {
	for _, key := range path {
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	return object
}

// mapsAt returns the items of a list that are maps, not copies of them.
func mapsAt(object map[string]any, key string) (found []map[string]any) {
	items, _ := object[key].([]any)
	for _, item := range items {
		if inner, ok := item.(map[string]any); ok {
			found = append(found, inner)
		}
	}
	return found
}

// valueAt follows a path of managedFields. It returns nil for a field that is absent.
func valueAt(object any, path fieldpath.Path) any {
	for _, step := range path {
		if step.FieldName != nil {
			fields, _ := object.(map[string]any)
			object = fields[*step.FieldName]
			continue
		}
		items, _ := object.([]any)
		i := slices.IndexFunc(items, func(item any) bool { return selects(step, item) })
		if i < 0 {
			return nil
		}
		object = items[i]
	}
	return object
}

// setAt replaces a field of a map. nil removes it.
func setAt(object map[string]any, path fieldpath.Path, to any) {
	holder, ok := valueAt(object, path[:len(path)-1]).(map[string]any)
	switch name := path[len(path)-1].FieldName; {
	case !ok || name == nil:
	case to == nil:
		delete(holder, *name)
	default:
		holder[*name] = to
	}
}

// selects tells whether a step of a path stands for an item of a list.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Key == nil {
		return step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	for _, key := range *step.Key {
		have := fields[key.Name]
		if have == nil && key.Name == "protocol" {
			have = "TCP" // The key of a port has its default.
		}
		if !value.Equals(key.Value, value.NewValueInterface(have)) {
			return false
		}
	}
	return true
}

func isEmptyCollection(collection any) bool {
	fields, isMap := collection.(map[string]any)
	items, isList := collection.([]any)
	return (isMap || isList) && len(fields)+len(items) == 0
}

// emptied returns the maps and lists that a manifest has as {} or [], and in which the release has set something before.
func emptied(manifest map[string]any, before *fieldpath.Set) (paths []fieldpath.Path) {
	for path := range before.Leaves().All() {
		for depth := 1; depth < len(path); depth++ {
			if isEmptyCollection(valueAt(manifest, path[:depth])) {
				paths = append(paths, path[:depth].Copy())
			}
		}
	}
	return paths
}

// withRepeatedKeys returns the lists of a manifest in which two items have the same key, as two variables of one name do.
func withRepeatedKeys(manifest map[string]any, fields *fieldpath.Set) (lists []fieldpath.Path) {
	for path := range fields.All() {
		list, step := path[:len(path)-1], path[len(path)-1]
		items, _ := valueAt(manifest, list).([]any)
		same := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !selects(step, item) })
		if len(same) > 1 && !slices.ContainsFunc(lists, list.Equals) {
			lists = append(lists, list.Copy())
		}
	}
	return lists
}
