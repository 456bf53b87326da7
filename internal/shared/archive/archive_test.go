package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

const sound = `{"name": "a", "version": "1.0.0"}`

// entry claims size bytes without having them, which is how a bomb looks to a reader that must refuse it unread.
type entry struct {
	name, text, link string
	size             int64
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tarOf(t *testing.T, entries []entry) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: 0o644, Size: max(e.size, int64(len(e.text))), Linkname: e.link}
		if e.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		must(t, w.WriteHeader(header))
		if _, err := w.Write([]byte(e.text)); err != nil || e.size > 0 {
			return &out
		}
	}
	must(t, w.Close())
	return &out
}

func tarballOf(t *testing.T, entries ...entry) string {
	t.Helper()
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	_, _ = tarOf(t, entries).WriteTo(zipped)
	must(t, zipped.Close())
	path := filepath.Join(t.TempDir(), "a.tgz")
	must(t, os.WriteFile(path, out.Bytes(), 0o600))
	return path
}

func TestExtract_NothingLandsOutside(t *testing.T) {
	outside := t.TempDir()
	for name, entries := range map[string][]entry{
		"dots":           {{name: "../x"}},
		"absolute":       {{name: outside + "/x"}},
		"through a link": {{name: "l", link: ".."}, {name: "l/x"}},
		"onto a link":    {{name: "l", link: outside + "/x"}, {name: "l"}},
	} {
		err := Extract(tarOf(t, entries), filepath.Join(outside, name))
		if _, statErr := os.Lstat(filepath.Join(outside, "x")); err == nil || statErr == nil {
			t.Fatalf("%s: got %v; written outside: %v", name, err, statErr == nil)
		}
	}
}

func TestAddTree_RoundTrip(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(from, "我的 bin"), 0o700))
	must(t, os.WriteFile(filepath.Join(from, "我的 bin/run"), []byte("x"), 0o700))
	must(t, os.Symlink("我的 bin/run", filepath.Join(from, "link")))
	var stream bytes.Buffer
	w := NewWriter(&stream)
	must(t, w.AddTree("top", from, nil))
	must(t, w.Close())
	must(t, Extract(&stream, to))
	if info, err := os.Stat(filepath.Join(to, "top/link")); err != nil || info.Size() != 1 || info.Mode()&0o100 == 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestInspect_AnyFirstDirectory(t *testing.T) {
	for _, top := range []string{"package/", "a-1.0.0/", "./"} {
		tarball := tarballOf(t, entry{name: top + "package.json", text: "\ufeff" + sound}, entry{name: top + "lib/a.js", text: "code"})
		contents, err := Inspect(tarball)
		must(t, err)
		if contents.Name != "a" || !contents.Packed["lib/a.js"] || !contents.ManifestHasMark || string(ReadPacked(tarball, "lib/a.js", 2)) != "co" {
			t.Errorf("%s gives %+v", top, contents)
		}
	}
}

func TestInspect_Refusals(t *testing.T) {
	var longNames []entry
	for range 40 {
		longNames = append(longNames, entry{name: "package/" + strings.Repeat("n", 900<<10)})
	}
	for want, path := range map[string]string{
		"limit of 1 GiB":  tarballOf(t, entry{name: "package/a", size: MaxBytes + 1}),
		"limit of 4 MiB":  tarballOf(t, entry{name: "package/package.json", size: manifest.MaxBytes + 1}),
		"limit of 32 MiB": tarballOf(t, longNames...),
		"leads outside":   tarballOf(t, entry{name: "package/../a"}),
		"no package.json": tarballOf(t, entry{name: "package/lib/package.json", text: sound}),
		"unexpected EOF":  tarballOf(t, entry{name: "package/package.json", text: sound}, entry{name: "package/a", size: 9}),
		"not a gzip file": "archive_test.go",
	} {
		if _, err := Inspect(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBudget_CountsFiles(t *testing.T) {
	var budget Budget
	for range MaxFiles {
		must(t, budget.Spend(1))
	}
	if budget.Spend(0) == nil {
		t.Error("one file past the limit is accepted")
	}
}
