package fielddiff

import (
	"encoding/json"
	"strings"
)

// Sign is the character that stands for the change.
func (c Change) Sign() string { return map[Change]string{Added: "+", Removed: "-", Changed: "~"}[c] }

// String is the field for a terminal, with its values if it has them.
func (f Field) String() string { return f.Change.Sign() + " " + f.Path + values(f) }

func values(field Field) string {
	oldText, _ := field.Old.(string)
	newText, _ := field.New.(string)
	switch {
	case field.Old == nil && field.New == nil:
		return ""
	case field.Old == nil:
		return ": " + compact(field.New)
	case field.New == nil:
		return ": " + compact(field.Old)
	case strings.Contains(oldText, "\n") && strings.Contains(newText, "\n"):
		// A text such as policy.csv is long, and few of its lines change. If only their order does, it is shown whole.
		if lines := linesOnlyIn(oldText, newText, "-") + linesOnlyIn(newText, oldText, "+"); lines != "" {
			return ":" + lines
		}
	}
	return ": " + compact(field.Old) + " -> " + compact(field.New)
}

func linesOnlyIn(text, other, sign string) string {
	unmatched := map[string]int{}
	for line := range strings.SplitSeq(other, "\n") {
		unmatched[line]++
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		unmatched[line]--
		if unmatched[line] < 0 {
			lines.WriteString("\n        " + sign + " " + line)
		}
	}
	return lines.String()
}

func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}
