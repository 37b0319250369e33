package composite

// ResourceOf returns the kind of a desired child, or the zero Resource for a type that cannot be one.
func ResourceOf(object Object) Resource { return resourceOf(object) }

// WrittenBy tells whether a field manager owns any of the object's fields.
func (o *Observed) WrittenBy(manager string) bool {
	for _, entry := range o.metadata.Get("managedFields").ForEach {
		if entry.Get("manager").Str == manager {
			return true
		}
	}
	return false
}
