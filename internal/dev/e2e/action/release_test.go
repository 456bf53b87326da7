//go:build e2e

package action

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const (
	root    = "../../../.."
	version = "1.2.3"
	// A name that is written nowhere in the action shows that a fork's copy works unedited.
	publisher = "someone/their-fork"
	assetName = "dsh-test_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
)

// scratch outlives single tests: it holds the release and the Actions cache.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "dsh-action-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// release is a copy of the action's tree that records an archive built from it.
type release struct {
	tree    string
	archive []byte
}

var buildRelease = sync.OnceValues(func() (release, error) {
	r := release{tree: filepath.Join(scratch, "tree")}
	if err := copyInto(r.tree, root, "action.yml", "go.mod", "go.sum", ".goreleaser.yaml", "cmd", "internal", "scripts"); err != nil {
		return r, err
	}
	inputs, err := shell(r.tree, `
		mkdir ../dist
		export CGO_ENABLED=0
		go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=$1" -o ../dist/dsh-test ./cmd/dsh-test
		[[ $(go env GOOS) == linux ]] || GOOS=linux go build -o "../dist/dsh-test-linux-$(go env GOARCH)" ./cmd/dsh-test
		tar -czf ../archive.tar.gz -C ../dist .
		source scripts/action/digests.sh
		build_inputs_hash`, version)
	if err != nil {
		return r, err
	}
	if r.archive, err = os.ReadFile(filepath.Join(scratch, "archive.tar.gz")); err != nil {
		return r, err
	}
	record := fmt.Sprintf("version %s\ninputs %s\n%s %x\n", version, inputs, assetName, sha256.Sum256(r.archive))
	return r, os.WriteFile(filepath.Join(r.tree, "scripts/action/release.txt"), []byte(record), 0o644)
})

// serveRelease answers 404 when the archive is nil, as a fork's releases do.
func serveRelease(t *testing.T, archive []byte) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the download was given a token")
		}
		if archive == nil || r.URL.Path != "/"+publisher+"/releases/download/v"+version+"/"+assetName {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(archive)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func zipOf(t *testing.T, files fs.FS) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	must(t, archive.AddFS(files))
	must(t, archive.Close())
	return out.Bytes()
}

func shell(dir, script string, args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), "bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	var stderr strings.Builder
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// copyInto reads the files in this process, so that the test cache notices when one changes.
func copyInto(to, from string, names ...string) error {
	source := os.DirFS(from)
	for _, name := range names {
		err := fs.WalkDir(source, name, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "node_modules" || entry.Name() == "testdata" || entry.Name() == ".dsh-testkit":
				if !entry.IsDir() { // a link
					return nil
				}
				return fs.SkipDir
			case entry.IsDir():
				return nil
			}
			data, err := fs.ReadFile(source, path)
			if err == nil {
				err = os.MkdirAll(filepath.Dir(filepath.Join(to, path)), 0o755)
			}
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(to, path), data, 0o644)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
