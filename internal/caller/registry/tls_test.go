package registry_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
)

func TestTLS_AnUnknownCertificateNeedsStrictSSLOff(t *testing.T) {
	server := registrytest.NewTLS(t, nil)
	if err := fetch(t, server.NewClient(t), "a", "a-1.0.0.tgz"); !isFault(err, "certificate") {
		t.Errorf("got %v", err)
	}
	mustFetch(t, server.NewClient(t, "npm_config_strict_ssl=false"), "a")
}

func TestTLS_APlainAddressOnTheRegistrysHostIsUpgraded(t *testing.T) {
	server := registrytest.NewTLS(t, nil)
	server.Handle("/a", registrytest.Text(registrytest.Metadata("http://"+server.Listener.Addr().String()+tarballPath)))
	mustFetch(t, server.NewClient(t, "npm_config_strict_ssl=false", server.Token("first")), "a")
	wantRequests(t, server, "/a Bearer first", tarballPath+" Bearer first")
}

func TestTLS_AClientCertificateGoesToItsRegistryAlone(t *testing.T) {
	server := registrytest.NewTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert})
	storage := registrytest.NewTLS(t, &tls.Config{ClientAuth: tls.RequestClientCert})
	server.Handle("/b/-/b-1.0.0.tgz", http.RedirectHandler(storage.URL+"/b.tgz", http.StatusFound).ServeHTTP)
	storage.Handle("/b.tgz", func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) > 0 {
			t.Error("another host got the certificate")
		}
		registrytest.Text(registrytest.Tarball)(w, r)
	})
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey) // the server takes any, even its own
	if err != nil {
		t.Fatal(err)
	}
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	home := t.TempDir()
	for name, text := range map[string]string{"cert.pem": cert, "key.pem": key} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	client := func(settings ...string) *registry.Client {
		return server.NewClient(t, append(settings, "HOME="+home, "npm_config_cafile=~/cert.pem")...)
	}
	scoped := "npm_config_//" + server.Listener.Addr().String() + "/:"
	withFiles := client(scoped+"certfile=~/cert.pem", scoped+"keyfile=~/key.pem")
	mustFetch(t, withFiles, "a")
	mustFetch(t, withFiles, "b")
	mustFetch(t, client("npm_config_cert="+strings.ReplaceAll(cert, "\n", `\n`), "npm_config_key="+key), "a")
	if err := fetch(t, client(scoped+"certfile=~/cert.pem", scoped+"keyfile=~/cert.pem"), "a", "a-1.0.0.tgz"); !isFault(err, "certfile and keyfile are not usable") {
		t.Errorf("got %v", err)
	}
}
