package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

func parsed(t *testing.T, text string) (values map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &values))
	return values
}

func TestLaterValuesWinAndThoseOfSecretsAreHidden(t *testing.T) {
	refs := given(t,
		`{kind: ConfigMap, name: a, json: {data: {values.yaml: "{db: {host: first, port: 1, user: op}}"}}}`,
		`{kind: Secret, name: a, json: {stringData: {db: "{db: {host: second, password: 'hunter\"22', pin: 12345678}}", broken: "*hunter22"}}}`)
	all, err := readValues(t.Context(), refs, specOf(t, "valuesFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}, key: db}], values: {db: {port: 2, user: null}}"))
	require.NoError(t, err)
	assert.Equal(t, parsed(t, `db: {host: second, port: 2, user: null, password: 'hunter"22', pin: 12345678}`), all.merged)

	err = all.hideIn(operator.InvalidRelease.Errorf(`first: hunter"22, "hunter\"22", aHVudGVyIjIy, 12345678, 1.2345678e+07`))
	assert.EqualError(t, err, `first: (secret), "(secret)", (secret), (secret), (secret)`)
	assert.Equal(t, operator.InvalidRelease, task.FailureOf(err))

	_, err = readValues(t.Context(), refs, specOf(t, "valuesFrom: [{secretRef: {name: a}, key: broken}]"))
	assert.EqualError(t, err, "spec.chart.valuesFrom[0]: the entry broken of Secret a is not a YAML mapping of values")
	_, err = readValues(t.Context(), refs, specOf(t, "valuesFrom: [{secretRef: {name: a}}]"))
	assert.ErrorContains(t, err, "has no entry values.yaml; set key to one of: broken, db")
}

func TestOnlyValuesThatWouldBeLostAreLacking(t *testing.T) {
	had := parsed(t, "{replicas: 3, image: {tag: old, pullPolicy: Always}, same: 1, removed: {a: 1}, list: [a], gone: null}")
	spec := parsed(t, "{image: {tag: new}, removed: null}")
	effective := parsed(t, "{replicas: 1, image: {tag: new}, same: 1, list: [], gone: default}")
	assert.Equal(t, []string{"gone", "image.pullPolicy", "list", "replicas"}, lacking(had, spec, effective, ""))
}
