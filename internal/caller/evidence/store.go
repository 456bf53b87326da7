// Package evidence sanitises and bounds everything that a run stores.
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
	"sync/atomic"

	"github.com/org/dsh-testkit/internal/shared/redact"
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
)

// Store writes one attempt's logs and evidence as bounded regular files. It is safe for concurrent use.
type Store struct {
	redact.Redactor
	dir   string
	total atomic.Int64

	mu             sync.Mutex
	claimed, names map[string]bool
	err            error
}

// NewStore returns a store that writes under dir.
func NewStore(dir string, redactor redact.Redactor) *Store {
	return &Store{Redactor: redactor, dir: dir, claimed: map[string]bool{}, names: map[string]bool{}}
}

// Save stores what content yields until it ends or breaks, so that a cut stream keeps its evidence.
func (s *Store) Save(name string, content io.Reader) {
	if strings.HasSuffix(name, ".jsonl") {
		s.save(name, func(file io.Writer) error { return s.cleanJSONLines(file, content) })
	} else if !strings.HasSuffix(name, ".png") {
		s.save(name, func(file io.Writer) error { return s.cleanStream(file, content) })
	} else if data, err := io.ReadAll(io.LimitReader(content, MaxFileBytes+1)); err == nil && len(data) <= MaxFileBytes && bytes.HasPrefix(data, pngMagic) {
		s.SaveExact(name, data)
	}
	_, _ = io.Copy(io.Discard, content) // the writer must not block on the excess
}

// SaveExact stores bytes that no plugin has touched, whose digest must hold.
func (s *Store) SaveExact(name string, data []byte) { s.save(name, filledWith(data)) }

// Past the limits evidence is dropped; the report lists only what exists.
var errNoRoom = errors.New("the evidence has reached its limits")

func (s *Store) save(name string, fill func(io.Writer) error) {
	err := s.claim(name)
	if err == nil {
		err = writeNew(filepath.Join(s.dir, name), func(file io.Writer) error { return fill(counted{s, file}) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.names[name] = true
	} else if !errors.Is(err, errNoRoom) {
		s.err = errors.Join(s.err, err)
	}
}

func (s *Store) claim(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !safeName.MatchString(name) || s.claimed[name]:
		return fmt.Errorf("the evidence name %.120q is not allowed or is used twice", name)
	case len(s.claimed) >= MaxFiles:
		return errNoRoom
	}
	s.claimed[name] = true
	return nil
}

// counted is a file whose writes count against the store's total.
type counted struct {
	store *Store
	file  io.Writer
}

func (c counted) Write(data []byte) (int, error) {
	if c.store.total.Add(int64(len(data))) > MaxTotalBytes {
		c.store.total.Add(-int64(len(data)))
		return 0, errNoRoom
	}
	return c.file.Write(data)
}

// Saved returns the sorted names of the stored files, and what went wrong in storing any.
func (s *Store) Saved() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.names)), s.err
}

// WriteNew creates a file and its directories. It never replaces a file or follows a link in its place.
func WriteNew(path string, data []byte) error { return writeNew(path, filledWith(data)) }

func filledWith(data []byte) func(io.Writer) error {
	return func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	}
}

func writeNew(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); err != nil {
		_ = os.Remove(path) // half a file is worse than none
	}
	return err
}
