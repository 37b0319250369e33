package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns a file, which may be gzipped, as UTF-8 with LF for line ends and no byte order mark.
func (r *Reader) readText(file io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(file)
	source := io.Reader(buffered)
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("unpacking: %w", err)
		}
	}
	source = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(source, int64(r.MaxText-r.text)+1))
	if err != nil {
		return nil, err
	}
	r.text += len(text)
	if r.text > r.MaxText {
		return nil, fmt.Errorf("the input has more than %d MiB of text", r.MaxText>>20)
	}

	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	// Files that were concatenated have their marks in the middle.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	text = bytes.TrimLeft(text, "\ufeff")
	// As kubectl does. It decides whether a block at the end of the file ends with a line end.
	text = append(bytes.TrimSuffix(text, []byte("\n")), '\n')

	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not text in UTF-8, or in UTF-16 with a byte order mark; save the file as UTF-8", number)
		}
	}
	return text, nil
}
