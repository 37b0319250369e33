package restore

import (
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// maxSpooled bounds the memory for a loaded backup.
const maxSpooled = 256 << 20

// spool holds objects by kind until they are written. They are compressed, since
// plain text must not reach a disk and Applications differ little.
type spool map[*argocd.Kind]*spooled

// spooled has a line for each object: its namespace, a space and its JSON.
type spooled struct {
	compressed bytes.Buffer
	writer     *flate.Writer
}

func (s spool) add(ref argocd.Ref, object []byte) error {
	if s[ref.Kind] == nil {
		s[ref.Kind] = &spooled{}
		s[ref.Kind].writer, _ = flate.NewWriter(&s[ref.Kind].compressed, flate.BestSpeed) // Fails only for an unknown level.
	}
	if _, err := fmt.Fprintf(s[ref.Kind].writer, "%s %s\n", ref.Namespace, object); err != nil {
		return err
	}
	size := 0
	for _, kind := range s {
		size += kind.compressed.Len()
	}
	if size > maxSpooled {
		return backup.BackupTooLarge.Errorf("the backup takes more than %d MiB of memory; restore it in parts with spec.include", maxSpooled>>20)
	}
	return nil
}

func (s spool) close() (err error) {
	for _, kind := range s {
		err = errors.Join(err, kind.writer.Close())
	}
	return err
}

// each hands over the objects of a kind, each with its namespace set. The spool must have the kind.
func (s spool) each(kind *argocd.Kind, visit func(*unstructured.Unstructured) error) error {
	lines := bufio.NewReader(flate.NewReader(bytes.NewReader(s[kind].compressed.Bytes())))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		namespace, text, _ := bytes.Cut(line, []byte(" "))
		object := &unstructured.Unstructured{}
		if err := json.Unmarshal(text, &object.Object); err != nil {
			return err
		}
		object.SetNamespace(string(namespace))
		if err := visit(object); err != nil {
			return err
		}
	}
}
