// Package golden compares generated files with the committed ones, in tests.
package golden

import (
	"bytes"
	"os"
	"testing"
)

// Check fails when the file at path differs from want. With UPDATE=1 it rewrites the file instead.
func Check(t *testing.T, path string, want []byte) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale: run `make generate` (%v)", path, err)
	}
}
