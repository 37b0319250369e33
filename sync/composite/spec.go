package composite

// DecodeSpec is Decode for the spec alone. It is cheapest into a type with few fields.
func (o *Observed) DecodeSpec(into any) {
	if o.spec.Exists() {
		o.decode([]byte(o.spec.Raw), into)
	}
}
