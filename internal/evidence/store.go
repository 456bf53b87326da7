package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Limits on what one attempt stores.
const (
	MaxFileBytes  = 8 << 20
	MaxTotalBytes = 256 << 20
	MaxFiles      = 512
)

var (
	// Flat and plain, so that a name is safe on every file system and in an Actions artifact.
	safeName = regexp.MustCompile(`^(logs|evidence)/[a-z0-9][a-z0-9._-]{0,99}$`)
	pngMagic = []byte("\x89PNG\r\n\x1a\n")
	// Cleaning holds a few copies of a file, so parallel legs take turns.
	cleaning sync.Mutex
)

// Store writes one attempt's logs and evidence as bounded regular files. It is safe for concurrent use.
type Store struct {
	Sanitizer
	dir string

	mu    sync.Mutex
	names map[string]bool
	total int
	err   error
}

// NewStore returns a store that writes under dir.
func NewStore(dir string, sanitizer Sanitizer) *Store {
	return &Store{Sanitizer: sanitizer, dir: dir, names: map[string]bool{}}
}

// Save stores what content yields until it ends or breaks, so that a cut stream keeps its evidence.
// A file is cleaned as a whole: a secret that arrives in pieces is still found.
func (s *Store) Save(name string, content io.Reader) {
	data, readErr := io.ReadAll(io.LimitReader(content, MaxFileBytes+1))
	_, _ = io.Copy(io.Discard, content) // the writer must not block on the excess
	if strings.HasSuffix(name, ".png") {
		if readErr == nil && len(data) <= MaxFileBytes && bytes.HasPrefix(data, pngMagic) {
			s.SaveExact(name, data)
		}
		return
	}
	cleaning.Lock()
	defer cleaning.Unlock()
	text := s.Clean(string(data))
	if readErr != nil || len(data) > MaxFileBytes {
		text = s.withoutEnd(text)
	}
	if max(len(data), len(text)) > MaxFileBytes {
		text = Shorten(text, MaxFileBytes-1024) + "\n[cut: this stream reached the limit of 8 MiB]\n"
	}
	s.SaveExact(name, []byte(text))
}

// SaveExact stores bytes that no plugin has touched, whose digest must hold.
func (s *Store) SaveExact(name string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !safeName.MatchString(name) || s.names[name]:
		s.err = errors.Join(s.err, fmt.Errorf("the evidence name %.120q is not allowed or is used twice", name))
	case len(s.names) >= MaxFiles || s.total+len(data) > MaxTotalBytes:
		// Past the limits evidence is dropped; the report lists only what exists.
	default:
		if err := WriteNew(filepath.Join(s.dir, name), data); err != nil {
			s.err = errors.Join(s.err, err)
			return
		}
		s.names[name] = true
		s.total += len(data)
	}
}

// Saved returns the sorted names of the stored files, and what went wrong in storing any.
func (s *Store) Saved() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.names)), s.err
}

// WriteNew creates a file and its directories. It never replaces a file or follows a link in its place.
func WriteNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a file is worse than none
	}
	return err
}
