package composite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// parseEnv reads "A B=$(A)".
func parseEnv(text string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for entry := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(entry, "=")
		env = append(env, corev1.EnvVar{Name: name, Value: value})
	}
	return env
}

func TestMisplacedEnv(t *testing.T) {
	for _, c := range []struct{ live, desired, want string }{
		{"", "A B=$(A)", ""},
		{"A B", "NEW A B=$(A)", ""},
		{"A", "A NEW=$(A) MORE=$(NEW)", ""},
		{"B", "A B=$(A)", "B"},
		{"B A", "A B=$(A)$(A)", "B"},
		{"B C D", "A B=$(A) C=x$(B) D", "B C"},
		{"B", "A B=$$(A)", ""},
		{"B", "A B=$$$(A)", "B"},
		{"B", "B=$(A) A", ""},
		{"B", "B=$(B)$(UNKNOWN)$(", ""},
	} {
		assert.Equal(t, c.want, strings.Join(misplacedEnv(parseEnv(c.live), parseEnv(c.desired)), " "), "%+v", c)
	}
}
