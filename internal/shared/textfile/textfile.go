// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 that has one.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// IsUTF16 reports whether text that starts with an ASCII character was saved as UTF-16, with a mark or without.
func IsUTF16(data []byte) bool { return bytes.Contains(data[:min(len(data), 4)], []byte{0}) }

// Read returns the decoded content of a regular file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadRaw(path, limit)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// ReadRaw is Read without the decoding.
func ReadRaw(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d KiB", path, info.Size(), limit>>10)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
