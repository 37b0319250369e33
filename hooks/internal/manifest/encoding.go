package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// toUTF8 returns the text in UTF-8, with LF for line ends and no byte order mark.
func toUTF8(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return nil, errors.New("UTF-16 that is cut off or mixed with another encoding; save the file as UTF-8")
		}
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("decoding UTF-16: %w", err)
		}
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Files that were concatenated have their marks in the middle.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	data = bytes.TrimLeft(data, "\ufeff")

	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not text in UTF-8 or UTF-16; save the file as UTF-8", number)
		}
	}
	return data, nil
}

// utf16Order knows UTF-16 by its mark, or by the zero beside a first ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
		return unicode.LittleEndian, false
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	default:
		return unicode.LittleEndian, data[0] == 0xff && data[1] == 0xfe || data[0] != 0 && data[1] == 0
	}
}
