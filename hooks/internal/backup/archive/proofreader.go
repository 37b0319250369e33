package archive

import (
	"errors"
	"io"
	"maps"
	"sync"

	"github.com/davit-dev/davit/sync/kinds/backup"
)

// proofreader decrypts and parses a draft's file, as a restore would, while that is still being
// written. Parsing is slow, and this way it uses the time that the export waits for the API server.
type proofreader struct {
	file   io.ReaderAt
	offset int64
	// grown wakes the reader at the file's end, and is closed when that end is final.
	grown chan struct{}
	final bool
	end   func()

	counts map[string]int32
	result chan error
}

func startProofreader(file io.ReaderAt, key Key) *proofreader {
	p := &proofreader{file: file, grown: make(chan struct{}, 1), counts: map[string]int32{}, result: make(chan error, 1)}
	p.end = sync.OnceFunc(func() { close(p.grown) })
	go func() { p.result <- p.parse(key) }()
	return p
}

func (p *proofreader) parse(key Key) error {
	plain, err := newDecrypter(p, key)
	if err != nil {
		return err
	}
	return readDocuments(plain, func(document Document) error {
		p.counts[document.Kind.Name]++
		return nil
	})
}

// Read waits at the end of the file until there is more.
func (p *proofreader) Read(buffer []byte) (int, error) {
	for {
		n, err := p.file.ReadAt(buffer, p.offset)
		if n > 0 {
			p.offset += int64(n)
			return n, nil
		}
		if p.final || !errors.Is(err, io.EOF) {
			return 0, err
		}
		_, open := <-p.grown
		p.final = !open
	}
}

// wake says that the file may have grown.
func (p *proofreader) wake() {
	select {
	case p.grown <- struct{}{}:
	default:
	}
}

// finish is called once the file is complete, with the objects that were written to it.
func (p *proofreader) finish(written map[string]int32) error {
	p.end()
	err := <-p.result
	if _, malformed := errors.AsType[*documentError](err); malformed || errors.Is(err, errPadding) || errors.Is(err, errCut) {
		return backup.BackupDamaged.Errorf("the new backup does not parse: %w", err)
	}
	if err == nil && !maps.Equal(p.counts, written) {
		return backup.BackupDamaged.Errorf("the new backup parses as %v, and %v were written", p.counts, written)
	}
	return err
}
