package bootstrap

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/credential"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

const privateKeyEntry = "sshPrivateKey"

// credentialEntries are copied from repository.secretRef. Argo CD's entries that
// switch verification off, such as insecure, are not among them.
var credentialEntries = []string{
	privateKeyEntry, "username", "password", "bearerToken", "tlsClientCertData", "tlsClientCertKey",
	"githubAppID", "githubAppInstallationID", "githubAppPrivateKey", "githubAppEnterpriseBaseUrl",
}

// mounted is what the spec's secretRefs and repository.caBundle hold.
// Each is empty when it is not asked for, or no longer there.
type mounted struct {
	credentials map[string]string
	// further has an entry for each of spec.repositories.
	further     []map[string]string
	authorities string
}

func readMounted(in bootstrap.SeedInput) (mounted, error) {
	var files mounted
	var err error
	if files.credentials, err = readCredentials("repository", in.CredentialsDir, in.URL); err != nil {
		return mounted{}, err
	}
	for i, repository := range extrasOf(in).Repositories {
		entries, err := readCredentials(fmt.Sprintf("repositories[%d]", i), repository.CredentialsDir, repository.URL)
		if err != nil {
			return mounted{}, err
		}
		files.further = append(files.further, entries)
	}
	if in.CAFile != "" {
		if files.authorities, err = readIfPresent(in.CAFile); err != nil {
			return mounted{}, err
		}
		if files.authorities != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(files.authorities)) {
			return mounted{}, task.InvalidInput.Errorf("repository.caBundle holds no PEM certificate")
		}
	}
	return files, nil
}

// requireAll is for the seed. The watch does without a source that was deleted after it was copied.
func (files mounted) requireAll(in bootstrap.SeedInput) error {
	const wanted = "the Secret of %s.secretRef must hold sshPrivateKey for an SSH URL, " +
		"or else username and password, bearerToken or a GitHub App's entries"
	if in.CredentialsDir != "" && files.credentials == nil {
		return task.InvalidInput.Errorf(wanted, "repository")
	}
	for i, repository := range extrasOf(in).Repositories {
		if repository.CredentialsDir != "" && files.further[i] == nil {
			return task.InvalidInput.Errorf(wanted, fmt.Sprintf("repositories[%d]", i))
		}
	}
	if in.CAFile != "" && files.authorities == "" {
		return task.InvalidInput.Errorf("repository.caBundle is empty")
	}
	return nil
}

// readCredentials returns nil when there is no Secret, or it holds no entry that Argo CD knows.
func readCredentials(field, dir, url string) (map[string]string, error) {
	if dir == "" {
		return nil, nil //nolint:nilnil // None are asked for.
	}
	overSSH := bootstrap.OverSSH(url)
	entries := map[string]string{}
	for _, name := range credentialEntries {
		value, err := readIfPresent(filepath.Join(dir, name))
		if name == privateKeyEntry && value == "" && err == nil {
			value, err = readIfPresent(filepath.Join(dir, corev1.SSHAuthPrivateKey))
		}
		if err != nil {
			return nil, err
		}
		// Argo CD prefers a password to a key, whatever the URL.
		if value != "" && overSSH == (name == privateKeyEntry) {
			entries[name] = value
		}
	}
	if len(entries) == 0 {
		return nil, nil //nolint:nilnil // Whether that is an error depends on the worker.
	}
	if overSSH {
		if _, err := publicKeyOf([]byte(entries[privateKeyEntry])); err != nil {
			return nil, task.InvalidInput.Errorf("%s.secretRef must hold a private key without a passphrase: %w", field, err)
		}
	}
	return entries, nil
}

func readIfPresent(path string) (string, error) {
	content, err := os.ReadFile(path) //nolint:gosec // The path comes from sync, not from a user.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", task.InvalidInput.Errorf("reading a mounted file: %w", err)
	}
	text := credential.Clean(string(content))
	if strings.Contains(text, "-----BEGIN ") {
		// ssh does not load a key whose last line has no end.
		text += "\n"
	}
	return text, nil
}

// newKeyPair returns a key that the host of a URL takes, in OpenSSH's two formats.
func newKeyPair(url string) (private, public string, err error) {
	var key crypto.PrivateKey
	if bootstrap.NeedsRSA(url) {
		key, err = rsa.GenerateKey(rand.Reader, 3072)
	} else {
		_, key, err = ed25519.GenerateKey(nil)
	}
	if err != nil {
		return "", "", fmt.Errorf("generating the deploy key: %w", err)
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return "", "", fmt.Errorf("encoding the deploy key: %w", err)
	}
	text := pem.EncodeToMemory(block)
	public, err = publicKeyOf(text)
	return string(text), public, err
}

func publicKeyOf(private []byte) (string, error) {
	signer, err := ssh.ParsePrivateKey(private)
	if err != nil {
		return "", fmt.Errorf("reading the SSH key: %w", err)
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), nil
}

func checkAllKnownHosts(in bootstrap.SeedInput) error {
	err := checkKnownHosts("repository", in.KnownHosts)
	for i, repository := range extrasOf(in).Repositories {
		err = errors.Join(err, checkKnownHosts(fmt.Sprintf("repositories[%d]", i), repository.KnownHosts))
	}
	return err
}

// checkKnownHosts refuses lines that Argo CD would choke on: one bad line makes it reject the whole file.
func checkKnownHosts(field, text string) error {
	for i, line := range hostLines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if _, _, _, _, _, err := ssh.ParseKnownHosts([]byte(line)); err != nil { //nolint:dogsled // Only validity matters.
			return task.InvalidInput.Errorf("entry %d of %s.knownHosts is not a line as ssh-keyscan prints it: %w", i+1, field, err)
		}
	}
	return nil
}
