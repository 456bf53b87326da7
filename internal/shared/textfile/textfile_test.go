package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDecode_ByteOrderMarks(t *testing.T) {
	for _, data := range []string{"a世", "\ufeffa世", "\xff\xfea\x00\x16\x4e", "\xfe\xff\x00a\x4e\x16"} {
		if text, err := Decode([]byte(data)); err != nil || string(text) != "a世" {
			t.Errorf("%q gives %q, %v", data, text, err)
		}
	}
}

func TestRead_Refusals(t *testing.T) {
	dir := t.TempDir()
	large, fifo := filepath.Join(dir, "large"), filepath.Join(dir, "fifo")
	if os.WriteFile(large, make([]byte, 1025), 0o600) != nil || syscall.Mkfifo(fifo, 0o600) != nil {
		t.Fatal("cannot make the files")
	}
	for path, want := range map[string]string{large: "the limit is 1 KiB", fifo: "not a regular file", dir: "not a regular file"} {
		if _, err := Read(path, 1024); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
