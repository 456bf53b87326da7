package cache

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
)

// ErrDamaged says that a file is not what was written.
var ErrDamaged = errors.New("a cache entry is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// WriteSealed is Write with a checksum after the content.
func WriteSealed(path string, fill func(io.Writer) error) error {
	return Write(path, func(w io.Writer) error {
		checksum := crc32.New(castagnoli)
		if err := fill(io.MultiWriter(w, checksum)); err != nil {
			return err
		}
		_, err := w.Write(checksum.Sum(nil))
		return err
	})
}

// Sealed is the content of a file that has been checked against its checksum.
type Sealed struct {
	*io.SectionReader
	io.Closer
}

// OpenSealed checks a whole file before it hands out any of it.
func OpenSealed(path string) (*Sealed, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	size, _ := file.Seek(0, io.SeekEnd)
	size -= crc32.Size
	checksum, stored := crc32.New(castagnoli), make([]byte, crc32.Size)
	if _, err = file.ReadAt(stored, size); err == nil {
		_, err = io.Copy(checksum, io.NewSectionReader(file, 0, size))
	}
	if err != nil || !bytes.Equal(checksum.Sum(nil), stored) {
		return nil, errors.Join(ErrDamaged, file.Close())
	}
	Touch(path)
	return &Sealed{io.NewSectionReader(file, 0, size), file}, nil
}
