package composite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
)

// Name joins a parent's name and suffixes into a DNS label of at most 63
// characters, which fits any child's name and any label's value.
func Name(parent string, suffixes ...string) string { return NameWithin(63, parent, suffixes...) }

// NameWithin is Name with another limit, such as a CronJob's 52. The suffixes stay
// whole. A parent's name that is too long, or has dots, gives way to its start and
// a hash of all of it, so that two parents still get two names.
func NameWithin(limit int, parent string, suffixes ...string) string {
	tail := ""
	for _, suffix := range suffixes {
		tail += "-" + suffix
	}
	if len(parent)+len(tail) <= limit && !strings.Contains(parent, ".") {
		return parent + tail
	}
	tail = "-" + Hash(parent) + tail
	start := strings.ReplaceAll(parent[:max(min(len(parent), limit-len(tail)), 1)], ".", "-")
	return strings.TrimRight(start, "-") + tail
}

// Hash is a short, stable digest of the JSON form of its arguments.
func Hash(values ...any) string {
	text, err := json.Marshal(values)
	if err != nil {
		panic(fmt.Sprintf("hashing a value that has no JSON form: %v", err))
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:5])
}
