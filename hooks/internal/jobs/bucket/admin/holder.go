package admin

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Holder is whose keys an Issuer keeps.
type Holder struct {
	// Resource is the Bucket as namespace/name, and Bucket the name on the server.
	Resource, Bucket string
	// Cluster is the cluster's name, and Namespace the UID of the Bucket's namespace. Either
	// may be empty, and either tells the holder from a Bucket of the same name in another cluster.
	Cluster, Namespace string
	// EarlierNamespace adds the keys from before a rebuild, when the cluster may have had no name yet.
	EarlierNamespace string
	// Unmarked adds the keys of earlier releases, which say nothing of their cluster.
	Unmarked bool
	// Apart says that other teams' Buckets have the same credentials.
	Apart bool
	// Unnamed adds the keys of all clusters that have no name.
	Unnamed bool
}

const (
	markPrefix = "davit-"
	// blank stands in a mark for a value that is empty.
	blank = "00000000"
)

// digest is a part of a mark.
func (h Holder) digest(value string) string {
	if value == "" {
		return blank
	}
	sum := sha256.Sum256([]byte(h.Resource + "/" + h.Bucket + "/" + value))
	return fmt.Sprintf("%x", sum[:len(blank)/2])
}

// earlierMark is the whole mark of the releases up to b703f93.
func (h Holder) earlierMark() string {
	sum := sha256.Sum256([]byte(h.Resource + "/" + h.Bucket))
	return fmt.Sprintf("%s%x", markPrefix, sum[:10])
}

// family begins the marks of all Buckets that have this name and this bucket, in any cluster.
func (h Holder) family() string { return h.earlierMark()[:len(markPrefix)+10] }

// mark fills the 32 characters of a key's name in MinIO.
func (h Holder) mark() string { return h.family() + h.digest(h.Cluster) + h.digest(h.Namespace) }

// userName is a new name for the user of one key.
func (h Holder) userName() string { return h.mark() + "-" + strings.ToLower(rand.Text()[:10]) }

// owns tells whether a name on the server is that of one of the holder's keys. It is a mark, or a mark with a hyphen and more.
func (h Holder) owns(name string) bool {
	rest, found := strings.CutPrefix(name, h.family())
	rest, _, _ = strings.Cut(rest, "-")
	switch {
	case !found:
		return false
	case len(rest) != 2*len(blank):
		return h.Unmarked && h.family()+rest == h.earlierMark()
	}
	cluster, namespace := rest[:len(blank)], rest[len(blank):]
	is := func(part, value string) bool { return value != "" && part == h.digest(value) }
	return is(cluster, h.Cluster) || is(namespace, h.Namespace) || is(namespace, h.EarlierNamespace) || h.Unnamed && cluster == blank
}
