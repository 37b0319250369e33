// Package archive is the format of a backup: its encryption, its documents, its
// manifest and its name. docs/backup-format.md describes it. Plain text leaves
// the package only through a caller's function or writer, never in an error.
package archive

import (
	"bytes"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// maxPassphrase is as much of a line as openssl reads.
	maxPassphrase = 1023
	// manifestSalt is fixed, so that one key always has one fingerprint. The
	// rounds make guessing by it dearer than guessing by the backup itself.
	manifestSalt   = "davit backup manifest 1"
	manifestRounds = 100_000
)

// Key encrypts backups and signs their manifests.
type Key struct {
	passphrase  string
	signing     []byte
	fingerprint string
	// older keys open what they once wrote, and write nothing.
	older []Key
}

// GenerateKey returns the content of a new key file: one line with 256 random bits.
func GenerateKey() []byte {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // It never fails.
	return hex.AppendEncode(nil, random)
}

// ParseKey reads a key file as `openssl enc -pass file:` does: up to the first
// line feed or NUL. A carriage return is part of the key.
func ParseKey(file []byte) (Key, error) {
	line := file[:min(len(file), maxPassphrase)]
	if end := bytes.IndexAny(line, "\n\x00"); end >= 0 {
		line = line[:end]
	}
	if len(line) == 0 {
		return Key{}, task.InvalidInput.Errorf("the key's first line is empty, and that line is the passphrase")
	}
	master, err := pbkdf2.Key(sha256.New, string(line), []byte(manifestSalt), manifestRounds, sha256.Size)
	if err != nil {
		return Key{}, fmt.Errorf("deriving the manifest's key: %w", err)
	}
	return Key{
		passphrase:  string(line),
		signing:     mac(master, []byte("signature")),
		fingerprint: hex.EncodeToString(mac(master, []byte("fingerprint"))[:8]),
	}, nil
}

// KeyOf reads the key in a storage's Secret, with the older ones beside it.
func KeyOf(secret storage.Secret) (Key, error) {
	key, err := ParseKey(secret[backup.KeyEntry])
	if err != nil {
		return Key{}, err
	}
	for _, entry := range slices.Sorted(maps.Keys(secret)) {
		if !strings.HasPrefix(entry, backup.OlderKeyPrefix) {
			continue
		}
		older, err := ParseKey(secret[entry])
		if err != nil {
			return Key{}, fmt.Errorf("%s: %w", entry, err)
		}
		key = key.WithOlder(older)
	}
	return key, nil
}

// WithOlder returns the key with retired keys, which still open their backups.
func (k Key) WithOlder(older ...Key) Key {
	k.older = slices.Concat(k.older, older)
	return k
}

// all returns the key itself first.
func (k Key) all() []Key { return append([]Key{k}, k.older...) }

// describe names the keys for a message, with what an editor may have done to them.
func (k Key) describe() string {
	var texts []string
	for _, key := range k.all() {
		text := key.fingerprint
		if strings.HasPrefix(key.passphrase, "\ufeff") || strings.HasPrefix(key.passphrase, "\xff\xfe") || strings.HasPrefix(key.passphrase, "\xfe\xff") {
			text += " (it begins with a byte order mark, which counts as part of it)"
		} else if strings.HasSuffix(key.passphrase, "\r") {
			text += " (it ends with a carriage return, which counts as part of it)"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " and key ")
}

// Fingerprint tells keys apart and is safe to show.
func (k Key) Fingerprint() string { return k.fingerprint }

func mac(key, message []byte) []byte {
	sum := hmac.New(sha256.New, key)
	sum.Write(message)
	return sum.Sum(nil)
}
