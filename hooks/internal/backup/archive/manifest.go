package archive

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// format changes only when an older davit would misread a backup.
const format = 1

// Origin is the export that wrote a backup. A rebuilt cluster is a new origin,
// since its namespace has a new UID.
type Origin struct {
	Namespace    string `json:"namespace"`
	NamespaceUID string `json:"namespaceUID"`
	Export       string `json:"export"`
}

func (o Origin) String() string { return fmt.Sprintf("%s/%s (%s)", o.Namespace, o.Export, o.ID()) }

// ID is the part of a backup's name that stands for its origin.
func (o Origin) ID() string {
	sum := sha256.Sum256([]byte(o.NamespaceUID + "/" + o.Export))
	return hex.EncodeToString(sum[:4])
}

// Manifest describes a backup, and proves it whole to whoever has the key.
type Manifest struct {
	Format         int       `json:"format"`
	Name           string    `json:"name"`
	Created        time.Time `json:"created"`
	Origin         Origin    `json:"origin"`
	KeyFingerprint string    `json:"keyFingerprint"`
	// Run stands for the request that the backup answers. A scheduled one has none.
	Run string `json:"run,omitempty"`
	// Size and SHA256 are those of the encrypted file.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Counts has the number of objects of each kind, extras included.
	Counts map[string]int32 `json:"counts"`
	// SkippedKinds had no CRD in the cluster.
	SkippedKinds []string `json:"skippedKinds,omitempty"`
	// ApplicationNamespaces were searched besides Argo CD's own.
	ApplicationNamespaces []string `json:"applicationNamespaces,omitempty"`
	// So were all that match NamespacePatterns. Unsaved should have been, and could not be read.
	NamespacePatterns []string `json:"namespacePatterns,omitempty"`
	Unsaved           []string `json:"unsaved,omitempty"`
	// Cluster stands for the cluster, which can outlive Argo CD's namespace.
	Cluster string `json:"cluster,omitempty"`
	// Succession names the clusters whose backups this origin carries on.
	Succession Succession `json:"succession,omitzero"`
	// Schedule is the export's, in cron syntax with its zone.
	Schedule string `json:"schedule,omitempty"`
	// KeyApart says that the export keeps its key beside a Bucket's Secret, and not in it.
	KeyApart bool `json:"keyApart,omitempty"`
	// Notes say what the backup leaves out.
	Notes []string `json:"notes,omitempty"`
	// Held names earlier backups of the origin that retention must keep.
	Held []string `json:"held,omitempty"`
	HMAC string   `json:"hmac"`

	// text is the manifest as it was read, with any fields of later releases.
	text []byte
}

func (m *Manifest) sign(key Key) ([]byte, error) {
	unsigned := *m
	unsigned.HMAC = ""
	compact, err := json.Marshal(unsigned)
	if err != nil {
		return nil, fmt.Errorf("encoding the manifest: %w", err)
	}
	m.HMAC = hex.EncodeToString(mac(key.signing, compact))
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encoding the manifest: %w", err)
	}
	m.text = append(text, '\n')
	return m.text, nil
}

// parseManifest reads what a manifest claims. Only Check proves it.
func parseManifest(text []byte, name string) (*Manifest, error) {
	var version struct {
		Format int `json:"format"`
	}
	if len(text) <= maxManifestSize && json.Unmarshal(text, &version) == nil && version.Format > format {
		return nil, task.Unsupported.Errorf("%s has format %d and this davit reads format %d; use a newer davit", name, version.Format, format)
	}
	manifest := &Manifest{text: text}
	if version.Format != format || json.Unmarshal(text, manifest) != nil || !isHex(manifest.KeyFingerprint, 16) || !isHex(manifest.HMAC, 64) {
		return nil, backup.BackupDamaged.Errorf("the manifest of %s is damaged; move it away to read the backup unverified", name)
	}
	return manifest, nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

// Applications is how many of them the backup holds.
func (m *Manifest) Applications() int32 { return m.Counts[argocd.Application.Name] }

// LostMostOf tells whether the backup has less than half of an earlier one's Applications.
func (m *Manifest) LostMostOf(earlier *Manifest) bool {
	return 2*m.Applications() < earlier.Applications()
}

// writtenWith returns the key, or the older one, that the manifest names.
func (m *Manifest) writtenWith(keys Key) (Key, error) {
	for _, key := range keys.all() {
		if key.fingerprint == m.KeyFingerprint {
			return key, nil
		}
	}
	return Key{}, backup.WrongKey.Errorf("wrong key: the backup was written with key %s, and this is key %s", m.KeyFingerprint, keys.describe())
}

// Check proves that the manifest was written with this key or an older one, and has not changed.
func (m *Manifest) Check(keys Key) error {
	key, err := m.writtenWith(keys)
	if err != nil {
		return err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, m.text); err == nil {
		unsigned := bytes.Replace(compact.Bytes(), []byte(`"hmac":"`+m.HMAC+`"`), []byte(`"hmac":""`), 1)
		if hmac.Equal([]byte(m.HMAC), hex.AppendEncode(nil, mac(key.signing, unsigned))) {
			return nil
		}
	}
	return backup.BackupDamaged.Errorf("the backup's manifest is damaged: it was changed after it was written")
}
