// Package cache keeps what is slow to make: prepared hosts, image layers, controls and downloaded packages.
//
// Only the controller writes it. An entry appears whole or not at all, and a damaged one is made again.
package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The folders of a runner's cache. Prepared holds nothing that a plugin chose, and is the one that the action saves.
const (
	Prepared = "prepared"
	Packages = "packages"
	locks    = "locks"
)

// Root returns the directory of all caches.
func Root(getenv func(string) string) string {
	userDir, err := os.UserCacheDir()
	if err != nil {
		userDir = os.TempDir()
	}
	return cmp.Or(getenv("DSH_TESTKIT_CACHE"), filepath.Join(userDir, "dsh-testkit"))
}

// Cache is the cache of one runner. Runners share nothing, since the local one's is open to plugin code.
type Cache struct{ Dir string }

// encoding gives equal values the same text, keeps an absent list apart from an empty one, and takes any bytes that a program printed.
var encoding = json.JoinOptions(
	json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(int64(d)) })),
	json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, d *time.Duration) error { return json.Unmarshal(text, (*int64)(d)) })),
)

// Key names an entry by its kind and all that determines it.
func Key(kind string, inputs ...any) string {
	text, err := json.Marshal(inputs, encoding)
	if err != nil { // such inputs must not all share one entry
		text = []byte(rand.Text())
	}
	return fmt.Sprintf("%s-%.16x", kind, sha256.Sum256(text))
}

// Path returns where a file of an entry is.
func (c Cache) Path(folder, name string) string { return filepath.Join(c.Dir, folder, name) }

// Lock makes other goroutines and processes wait for the key until unlock is called, or this process dies.
func (c Cache) Lock(ctx context.Context, key string) (unlock func(), err error) {
	if err := os.MkdirAll(c.Path(locks, ""), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(c.Path(locks, key))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Write makes the file appear once fill has succeeded.
func Write(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	partial, err := os.CreateTemp(dir.Name(), filepath.Base(path)+".*"+partialSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(fill(partial), partial.Close()); err != nil {
		return err
	}
	// Unlike os.Rename, this replaces a file that is open on Windows too.
	return dir.Rename(filepath.Base(partial.Name()), filepath.Base(path))
}

// open lets Write replace the file meanwhile. On Windows, os.Open would forbid that.
func open(path string) (*os.File, error) {
	path, err := filepath.EvalSymlinks(path) // a root follows no link that leaves it
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
}

const partialSuffix = ".partial"

// record is a JSON entry.
type record struct {
	Label string
	Made  time.Time
	Sum   string
	Value jsontext.Value
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func readRecord(path string) (record, bool) {
	var r record
	file, err := open(path)
	if err != nil {
		return r, false
	}
	defer file.Close()
	err = json.UnmarshalRead(file, &r)
	return r, err == nil && r.Sum == sum(r.Value)
}

// Entry describes a JSON value in the prepared folder.
type Entry[T any] struct {
	Key string
	// Label describes it in `dsh-test cache list`.
	Label string
	// MaxAge is how long it holds; zero is for ever.
	MaxAge time.Duration
	// Valid, when set, checks what the value refers to.
	Valid func(T) bool
}

// Peek returns the value if it is there and whole.
func (e Entry[T]) Peek(c Cache) (value T, ok bool) {
	path := c.Path(Prepared, e.Key+".json")
	r, ok := readRecord(path)
	ok = ok && (e.MaxAge == 0 || time.Since(r.Made) < e.MaxAge) && json.Unmarshal(r.Value, &value, encoding) == nil && (e.Valid == nil || e.Valid(value))
	if !ok {
		return *new(T), false
	}
	Touch(path)
	return value, true
}

// Get returns the value, which one caller makes while the others wait. It is stored only if create says to keep it.
func (e Entry[T]) Get(ctx context.Context, c Cache, create func() (value T, keep bool, err error)) (T, error) {
	value, ok := e.Peek(c)
	if ok {
		return value, nil
	}
	unlock, err := c.Lock(ctx, e.Key)
	if err != nil {
		return value, err
	}
	defer unlock()
	if value, ok = e.Peek(c); ok {
		return value, nil
	}
	value, keep, err := create()
	if err != nil || !keep {
		return value, err
	}
	return value, e.Put(c, value)
}

// Put stores the value.
func (e Entry[T]) Put(c Cache, value T) error {
	text, err := json.Marshal(value, encoding)
	if err != nil {
		return err
	}
	return Write(c.Path(Prepared, e.Key+".json"), func(w io.Writer) error {
		return json.MarshalWrite(w, record{Label: e.Label, Made: time.Now(), Sum: sum(text), Value: text}, encoding)
	})
}

// Touch marks a file as used, so that pruning takes it last.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
