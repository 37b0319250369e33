package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func compare(t *testing.T, before, after string) error {
	t.Helper()
	flatten := func(text string) fields {
		var s schema
		require.NoError(t, yaml.UnmarshalStrict([]byte("properties: {x: "+text+"}"), &s))
		flat := fields{}
		flat.add("Kind", s)
		return flat
	}
	return errors.Join(breaks(flatten(before), flatten(after))...)
}

func TestWhatAllowsLessIsABreakAndItsReverseIsNot(t *testing.T) {
	for _, c := range []struct{ loose, tight, want string }{
		{"{properties: {z: {}}}", "{}", "Kind.x.z: the field is gone"},
		{"{}", "{required: [a]}", "a is now required"},
		{"{maxLength: 9}", "{maxLength: 8}", "a maximum is lower"},
		{"{items: {}}", "{items: {minimum: 1}}", "Kind.x[]: a minimum is higher"},
		{"{enum: [a, b]}", "{enum: [a]}", "the enum allows less"},
		{"{}", "{enum: [a]}", "the enum allows less"},
		{"{}", "{pattern: a}", "the pattern changed"},
		{"{}", "{x-kubernetes-list-type: set}", "distinct"},
		{"{default: 1}", "{}", "the default changed"},
		{"{}", "{x-kubernetes-validations: [{rule: self > 1}]}", "new CEL rule: self > 1"},
	} {
		assert.ErrorContains(t, compare(t, c.loose, c.tight), c.want)
		assert.NoError(t, compare(t, c.tight, c.loose), c.want)
	}
	assert.ErrorContains(t, compare(t, "{type: string}", "{type: integer}"), "the type changed")
	assert.NoError(t, compare(t, "{description: a, x-kubernetes-validations: [{rule: r, message: a}]}", "{x-kubernetes-validations: [{rule: r, message: b}]}"))
}

func TestAChangeIsAcceptedOnlyAtItsOwnPath(t *testing.T) {
	assert.Empty(t, breaks(fields{"OperatorInstall.status.verification": {}}, fields{}))
	assert.Len(t, breaks(fields{"Other.status.verification": {}}, fields{}), 1)
}
