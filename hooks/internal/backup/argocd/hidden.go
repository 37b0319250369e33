package argocd

import (
	"regexp"
	"strings"
)

const credentialWord = `secret|password|passwd|bindpw|token|api[-_.]?key|access[-_.]?key|private[-_. ]?key|authorization|credential`

var (
	// credentialName is that of a field or a parameter which holds a credential, and not the name of a Secret.
	credentialName = regexp.MustCompile(`(?i)(` + credentialWord + `)([-_.]?(key|data))?$`)
	// credentialText is a line of YAML, JSON or a command that sets one, a key in PEM, or a URL with a password. $name refers to a Secret.
	credentialText = regexp.MustCompile(`(?i)(` + credentialWord + `)([-_.]?(key|data))?["']?[ \t]*[:=][ \t]*["']?[^\s"'$]|PRIVATE KEY-----|://[^/\s:@]+:[^/\s@]+@`)
	// credentialEntry is a setting that may hold one under any name, such as a header's value or a webhook's URL.
	credentialEntry = regexp.MustCompile(`^((oidc|dex)\.config|extension\.config.*|service\..*)$`)
)

// HoldsCredential tells whether a text outside a Secret may be, or have in it, a password, a token or a key. Its name is that of its field.
func HoldsCredential(name, text string) bool {
	return credentialEntry.MatchString(name) || credentialText.MatchString(text) || credentialName.MatchString(name) && !strings.HasPrefix(text, "$")
}

// hidden is a text that can be compared, and not shown.
type hidden string

func (hidden) MarshalText() ([]byte, error) { return []byte("(hidden)"), nil }

// hide returns a copy of a decoded value in which each text that HoldsCredential is hidden.
func hide(name string, value any) any {
	switch value := value.(type) {
	case string:
		if HoldsCredential(name, value) {
			return hidden(value)
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = hide(name, item)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			name := key
			if parameter, ok := value["name"].(string); ok && key == "value" {
				name = parameter
			}
			fields[key] = hide(name, field)
		}
		return fields
	}
	return value
}
