package gateway

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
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
	case err == nil:
	case r.Context().Err() != nil: // nobody's fault, but silence would be an empty 200
		http.Error(w, "the registry has closed", http.StatusForbidden)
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
