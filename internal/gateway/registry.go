package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/manifest"
	"github.com/org/dsh-testkit/internal/registry"
	"github.com/org/dsh-testkit/internal/wire"
)

// The caller's token is attached to these three kinds of read and to nothing else: metadata, a version, a tarball.
var registryPath = regexp.MustCompile(`^/(` + manifest.NamePattern + `)(?:/(\w[\w.+-]*)|/-/(?:@[\w.-]+/)?(\w[\w.+-]*\.tgz))?/?$`)

func (g *Gateway) serveRegistry(w http.ResponseWriter, r *http.Request) {
	match := registryPath.FindStringSubmatch(r.URL.Path)
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "this registry is read-only", http.StatusMethodNotAllowed)
		return
	} else if match == nil {
		http.NotFound(w, r)
		return
	}
	g.record(func(*wire.Traffic) { g.waiting++ })
	defer g.record(func(*wire.Traffic) { g.waiting-- })
	var err error
	if name, version, file := match[1], match[2], match[3]; file != "" {
		err = g.serveTarball(w, r, name, file)
	} else {
		err = g.serveMetadata(w, r, name, version)
	}
	switch {
	case err == nil || r.Context().Err() != nil:
	case errors.Is(err, registry.ErrNotFound):
		http.Error(w, `{"error":"Not found"}`, http.StatusNotFound)
	default:
		g.record(func(t *wire.Traffic) {
			t.Fault = cmp.Or(t.Fault, err.Error())
			if _, isRegistrys := errors.AsType[*registry.Fault](err); !isRegistrys {
				g.diskErr = err
			}
		})
		// Not a 5xx: this has been retried already, and some package managers would retry for minutes more.
		http.Error(w, "dsh-test could not get this from the registry", http.StatusFailedDependency)
	}
}

func (g *Gateway) serveTarball(w http.ResponseWriter, r *http.Request, name, file string) error {
	tarball, err := g.Registry.Tarball(r.Context(), name, file)
	if err != nil {
		return err
	}
	defer tarball.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(tarball.Size(), 10))
	_, _ = io.Copy(w, tarball) // a client that hangs up is no fault of the registry's
	return nil
}

func (g *Gateway) serveMetadata(w http.ResponseWriter, r *http.Request, name, version string) error {
	form := registry.Full
	if strings.Contains(r.Header.Get("Accept"), "vnd.npm.install-v1") && version == "" {
		form = registry.Abbreviated
	}
	metadata, err := g.Registry.Metadata(r.Context(), name, version, form)
	if err != nil {
		return err
	}
	defer metadata.Close()
	w.Header().Set("Content-Type", cmp.Or(metadata.Type, "application/json"))
	out := bufio.NewWriterSize(w, 64<<10)
	pointAtGateway(out, metadata, func(address string) string { return "http://" + r.Host + registry.TarballPath(name, address) })
	_ = out.Flush()
	return nil
}

var (
	tarballKey   = []byte(`"tarball"`)
	tarballField = regexp.MustCompile(`^"tarball"\s*:\s*("https?:(?:[^"\\]|\\.)*")`)
)

// pointAtGateway copies metadata with each tarball's address replaced, since package managers follow it whatever
// registry is set. It works on bytes: metadata is large, and parsing it would cost more than all the rest.
func pointAtGateway(out io.Writer, metadata io.Reader, rewrite func(address string) string) {
	const window, longestField = 64 << 10, 4 << 10
	in := bufio.NewReaderSize(metadata, window)
	for {
		ahead, _ := in.Peek(longestField)
		if len(ahead) == 0 {
			return
		}
		take := 0
		if match := tarballField.FindSubmatch(ahead); match != nil {
			var address string
			_ = json.Unmarshal(match[1], &address) // an address that is no JSON string leads to a 404
			replacement, _ := json.Marshal(rewrite(address))
			_, _ = out.Write(append([]byte(`"tarball":`), replacement...))
			take = len(match[0])
		} else {
			ahead, _ = in.Peek(in.Buffered())
			if take = bytes.Index(ahead[1:], tarballKey) + 1; take == 0 {
				take = max(len(ahead)-len(tarballKey), 1) // the key may start in the last bytes
			}
			_, _ = out.Write(ahead[:take])
		}
		_, _ = in.Discard(take)
	}
}
