package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
)

func authorize(r *http.Request, token func() (string, error)) error {
	if token == nil {
		return nil
	}
	want, err := token()
	if err != nil {
		return err
	}
	scheme, got, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	wantSum, gotSum := sha256.Sum256([]byte(want)), sha256.Sum256([]byte(strings.TrimSpace(got)))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(wantSum[:], gotSum[:]) != 1 {
		return &refusal{http.StatusUnauthorized, "the bearer token is missing or wrong: set webhook.authorization in the CompositeController to the Secret of --token-file"}
	}
	return nil
}

func tokenFrom(path string, log *slog.Logger) func() (string, error) {
	return reloading(log, func() (string, error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token := strings.TrimSpace(string(text))
		if token == "" {
			return "", fmt.Errorf("--token-file: %s is empty", path)
		}
		return token, nil
	}, path)
}

func certificateFrom(certFile, keyFile string, log *slog.Logger) func() (*tls.Certificate, error) {
	return reloading(log, func() (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
		return &pair, nil
	}, certFile, keyFile)
}

// reloading loads a value again when one of its files has changed. While the files
// are unusable, as between the writes of a key and its certificate, the last good
// value stands.
func reloading[T any](log *slog.Logger, load func() (T, error), paths ...string) func() (T, error) {
	var (
		lock   sync.Mutex
		value  T
		loaded bool
		seen   []os.FileInfo
	)
	same := func(a, b os.FileInfo) bool {
		return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
	}
	return func() (T, error) {
		var now []os.FileInfo
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				now = append(now, info)
			}
		}
		lock.Lock()
		defer lock.Unlock()
		if loaded && slices.EqualFunc(now, seen, same) {
			return value, nil
		}
		seen = now
		switch fresh, err := load(); {
		case err == nil:
			value, loaded = fresh, true
		case loaded:
			log.Warn("keeping what was loaded before", "error", err)
		default:
			return value, err
		}
		return value, nil
	}
}
