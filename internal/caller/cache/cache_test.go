package cache

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func TestGet_ManyCallersMakeItOnce(t *testing.T) {
	c, entry := Cache{t.TempDir()}, Entry[string]{Key: Key("host", "1")}
	var made atomic.Int32
	var asking, callers sync.WaitGroup
	asking.Add(16)
	for range 16 {
		callers.Go(func() {
			asking.Done()
			value, err := entry.Get(t.Context(), c, func() (string, bool, error) {
				asking.Wait()
				made.Add(1)
				return "<value>", true, nil
			})
			if err != nil || value != "<value>" {
				t.Errorf("got %q, %v", value, err)
			}
		})
	}
	if callers.Wait(); made.Load() != 1 {
		t.Errorf("made %d times", made.Load())
	}
}

func TestGet_FailureIsNotKept(t *testing.T) {
	c, entry := Cache{t.TempDir()}, Entry[string]{Key: Key("host")}
	for keep, failure := range map[bool]error{true: io.ErrUnexpectedEOF, false: nil} {
		_, err := entry.Get(t.Context(), c, func() (string, bool, error) { return "value", keep, failure })
		if _, stored := entry.Peek(c); stored || !errors.Is(err, failure) {
			t.Errorf("stored: %v, with %v", stored, err)
		}
	}
}

func TestLock_WaitEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Cache{t.TempDir()}
		unlock, err := c.Lock(t.Context(), "key")
		must(t, err)
		defer unlock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Lock(ctx, "key"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestKey_SameOnlyForEqualInputs(t *testing.T) {
	letters := map[string]int{}
	for i, letter := range strings.Split("abcdefghijklmnop", "") {
		letters[letter] = i
	}
	seen := map[string]any{}
	for _, input := range []any{letters, time.Second, time.Minute, "a\xff", "b\xff", []string(nil), []string{}} {
		key := Key("leg", input)
		if other, taken := seen[key]; taken || key != Key("leg", input) {
			t.Errorf("the key of %#v changes, or is that of %#v", input, other)
		}
		seen[key] = input
	}
	if Key("leg", math.NaN(), "a") == Key("leg", math.NaN(), "b") {
		t.Error("inputs that JSON cannot hold share a key")
	}
}

func TestPut_KeepsWhatAProgramPrinted(t *testing.T) {
	type result struct {
		Output string
		Took   time.Duration
	}
	c, entry := Cache{t.TempDir()}, Entry[result]{Key: Key("control")}
	must(t, entry.Put(c, result{"<é\u2028\xff>", time.Second}))
	if got, _ := entry.Peek(c); got != (result{"<é\u2028\ufffd>", time.Second}) {
		t.Errorf("got %+v", got)
	}
}

func TestWrite_ReplacesAFileThatIsBeingRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	var readers []*Sealed
	contents := []string{"old", "new"}
	for _, content := range contents {
		must(t, WriteSealed(path, text(content)))
		file, err := OpenSealed(path)
		must(t, err)
		readers = append(readers, file)
	}
	for i, file := range readers {
		if got, err := io.ReadAll(file); string(got) != contents[i] {
			t.Errorf("got %q, %v, want %q", got, err, contents[i])
		}
		must(t, file.Close())
	}
}

var damages = map[string]func(string) string{
	"emptied": func(string) string { return "" },
	"halved":  func(s string) string { return s[:len(s)/2] },
	"altered": func(s string) string { return strings.Replace(s, "sound", "wrong", 1) },
}

func damage(t *testing.T, path string, how func(string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(how(string(data))), 0o600))
}

func TestPeek_DamagedOrStaleIsAbsent(t *testing.T) {
	c, entry := Cache{t.TempDir()}, Entry[string]{Key: Key("host")}
	for name, how := range damages {
		must(t, entry.Put(c, "sound"))
		damage(t, c.Path(Prepared, entry.Key+".json"), how)
		if value, ok := entry.Peek(c); ok {
			t.Errorf("%s: got %q", name, value)
		}
	}
	must(t, entry.Put(c, "sound"))
	for _, stale := range []Entry[string]{{Key: entry.Key, MaxAge: time.Nanosecond}, {Key: entry.Key, Valid: func(string) bool { return false }}} {
		if value, ok := stale.Peek(c); ok || value != "" {
			t.Errorf("%+v gives %q", stale, value)
		}
	}
}

func TestOpenSealed_Damaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	for name, how := range damages {
		must(t, WriteSealed(path, text("sound")))
		file, err := OpenSealed(path)
		must(t, err)
		if content, _ := io.ReadAll(file); string(content) != "sound" {
			t.Errorf("got %q", content)
		}
		must(t, file.Close())
		damage(t, path, how)
		if _, err := OpenSealed(path); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWrite_HalfNeverAppears(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "entry")
	must(t, Write(path, text("old")))
	err := Write(path, func(w io.Writer) error { return errors.Join(text("half")(w), io.ErrUnexpectedEOF) })
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); err == nil || string(content) != "old" || len(files) != 1 {
		t.Errorf("got %v, %q and %v", err, content, files)
	}
}

func TestPrune_KeepsTheBoundAndOthersFiles(t *testing.T) {
	const day = 24 * time.Hour
	files := []struct {
		name, folder, file string
		age                time.Duration
	}{
		{"writing", Packages, Key("tarball", 1) + ".1.partial", time.Minute},
		{"new", Packages, Key("tarball", 2), 2 * time.Minute},
		{"abandoned", Packages, Key("tarball", 3) + ".1.partial", 2 * time.Hour},
		{"record", Prepared, Key("host") + ".json", day},
		{"old", Packages, Key("tarball", 4), 2 * day},
		{"tar", Prepared, Key("host") + ".tar", 3 * day},
		{"notes", Prepared, "notes.json", 9 * day},
		{"nested", Packages, Key("tarball", 5) + "/file", 9 * day},
		{"elsewhere", "other", Key("host"), 9 * day},
	}
	for _, c := range []struct {
		keep  int64
		spare time.Duration
		gone  []string
	}{
		{40, 0, []string{"abandoned"}},
		{30, 0, []string{"abandoned", "old"}},
		{29, 0, []string{"abandoned", "record", "old", "tar"}},
		{0, time.Hour, []string{"abandoned", "record", "old", "tar"}},
		{0, 0, []string{"new", "abandoned", "record", "old", "tar"}},
	} {
		cache := Cache{t.TempDir()}
		for _, f := range files {
			must(t, Write(cache.Path(f.folder, f.file), text("ten bytes.")))
			must(t, os.Chtimes(cache.Path(f.folder, f.file), time.Time{}, time.Now().Add(-f.age)))
		}
		if labels := cache.List(); labels[0].Label != "an unfinished entry" || labels[1].Label != "a download" {
			t.Errorf("listed %+v and %+v", labels[0], labels[1])
		}
		freed, err := cache.Prune(c.keep, c.spare)
		var gone []string
		for _, f := range files {
			if _, err := os.Stat(cache.Path(f.folder, f.file)); err != nil {
				gone = append(gone, f.name)
			}
		}
		if err != nil || !slices.Equal(gone, c.gone) || freed != int64(10*len(gone)) {
			t.Errorf("keeping %d removed %q, %d bytes: %v", c.keep, gone, freed, err)
		}
	}
}
