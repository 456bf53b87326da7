package evidence

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/org/dsh-testkit/internal/shared/redact"
)

const secret = "canaryK7QX2M4ZP6RW"

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases on every run, unless the command line says otherwise
	os.Exit(m.Run())
}

// noise has line ends and sequences that a write may split.
var noise = rapid.StringOf(rapid.RuneFrom([]rune("a \r\n\x1b[m世")))

func saveAndRead(t *testing.T, content io.Reader) string {
	t.Helper()
	return saveAs(t, "logs/a.log", content)
}

func saveAs(t *testing.T, name string, content io.Reader) string {
	t.Helper()
	dir := t.TempDir()
	NewStore(dir, redact.New(secret)).Save(name, content)
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSave_SecretSplitAcrossWrites(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := noise.Draw(r, "before") + secret + noise.Draw(r, "after")
		var writes []io.Reader
		for rest := text; rest != ""; {
			size := rapid.IntRange(1, min(len(rest), len(secret)-1)).Draw(r, "size")
			writes, rest = append(writes, strings.NewReader(rest[:size])), rest[size:]
		}
		if got := saveAndRead(t, io.MultiReader(writes...)); strings.Contains(got, secret) || got != redact.New(secret).Clean(text) {
			r.Fatalf("%q is stored as %q", text, got)
		}
	})
}

func TestSave_CutStreamKeepsNoHalfSecret(t *testing.T) {
	for _, line := range []string{"", strings.Repeat("世", 1000)} {
		got := saveAndRead(t, io.MultiReader(strings.NewReader("first\n"+line+secret[:12]), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !strings.HasPrefix(got, "first\n"+line[:len(line)/2]) || strings.Contains(got, secret[:3]) {
			t.Errorf("got %q", got)
		}
	}
}

func TestSave_EndlessLineIsCutAndDrained(t *testing.T) {
	content := strings.NewReader(strings.Repeat("1", MaxFileBytes-12) + secret + strings.Repeat("1", 1<<20))
	got := saveAndRead(t, content)
	if len(got) > MaxFileBytes || len(got) < MaxFileBytes/2 || !strings.HasSuffix(got, "1\n[cut: this stream reached the limit of 8 MiB]\n") || content.Len() > 0 {
		t.Errorf("stored %d bytes that end in %q, and left %d unread", len(got), got[max(len(got)-80, 0):], content.Len())
	}
}

func TestSave_FactsStayJSON(t *testing.T) {
	const first, notice = `{"Text":"[redacted]"}` + "\n", `"[cut: this stream reached the limit of 8 MiB]"` + "\n"
	for name, test := range map[string]struct{ rest, want string }{
		"cut short": {`{"Text":"` + secret[:12], first},
		"no JSON":   {"a " + secret + "\n[1]\n", first + "[1]\n"},
		"too long":  {`"` + strings.Repeat("1", MaxFileBytes) + "\"\n[1]\n", first + notice},
	} {
		if got := saveAs(t, "evidence/a.jsonl", strings.NewReader(`{"Text":"`+secret+"\"}\n"+test.rest)); got != test.want {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}

func TestSave_Names(t *testing.T) {
	for name, allowed := range map[string]bool{
		"logs/boot.stdout.log": true, "evidence/a.json": true, "logs/used": false, "report.json": false, "logs/../a": false, "/logs/a": false,
		"logs/a/b": false, "logs/a\n": false, "logs/.a": false, "logs/a:b": false,
	} {
		store := NewStore(t.TempDir(), redact.Redactor{})
		store.SaveExact("logs/used", nil)
		store.Save(name, strings.NewReader("x"))
		if names, err := store.Saved(); (err == nil) != allowed || (len(names) == 2) != allowed {
			t.Errorf("%q: stored %q, %v", name, names, err)
		}
	}
}

func TestSave_OnlyWholePictures(t *testing.T) {
	store := NewStore(t.TempDir(), redact.Redactor{})
	store.Save("evidence/whole.png", strings.NewReader(string(pngMagic)))
	store.Save("evidence/text.png", strings.NewReader(secret))
	store.Save("evidence/cut.png", io.MultiReader(strings.NewReader(string(pngMagic)), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if names, _ := store.Saved(); fmt.Sprint(names) != "[evidence/whole.png]" {
		t.Errorf("stored %q", names)
	}
}

func TestSaveExact_CountAndTotalAreBounded(t *testing.T) {
	store := NewStore(t.TempDir(), redact.Redactor{})
	store.total.Store(MaxTotalBytes - 1)
	store.SaveExact("logs/large", []byte("xx"))
	for i := range MaxFiles + 1 {
		store.SaveExact(fmt.Sprint("logs/", i), nil)
	}
	if names, err := store.Saved(); err != nil || len(names) != MaxFiles-1 || store.names["logs/large"] {
		t.Errorf("stored %d files, %v", len(names), err)
	}
}

func TestWriteNew_FollowsNoLink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("target", link); err != nil {
		t.Fatal(err)
	}
	if err := WriteNew(link, nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}
