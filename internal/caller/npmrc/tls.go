package npmrc

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// StrictSSL reports whether a registry's certificate must be valid.
func (s *Settings) StrictSSL() bool { return s.values["strict-ssl"] != "false" }

// CertificateFiles are a registry's certfile and keyfile: both, or neither.
type CertificateFiles struct{ Cert, Key string }

func (s *Settings) certificateFiles(prefix string) CertificateFiles {
	if cert, key := s.path(prefix+"certfile"), s.path(prefix+"keyfile"); cert != "" && key != "" {
		return CertificateFiles{cert, key}
	}
	return CertificateFiles{}
}

// ClientCertificates returns what to present to a server that asks: the files, else the settings cert and key.
func (s *Settings) ClientCertificates(files CertificateFiles) ([]tls.Certificate, error) {
	source := "certfile and keyfile"
	cert, certErr := textfile.Read(files.Cert, maxFileBytes)
	key, keyErr := textfile.Read(files.Key, maxFileBytes)
	err := errors.Join(certErr, keyErr)
	if errors.Is(err, fs.ErrNotExist) { // npm passes over absent files too
		source, err = "cert and key", nil
		if cert, key = []byte(unescapeLines(s.optional("cert"))), []byte(unescapeLines(s.optional("key"))); len(cert) == 0 || len(key) == 0 {
			return nil, nil
		}
	}
	var pair tls.Certificate
	if err == nil {
		pair, err = tls.X509KeyPair(cert, key)
	}
	if err != nil {
		return nil, fmt.Errorf("npm's %s are not usable: %w", source, err)
	}
	return []tls.Certificate{pair}, nil
}

// unescapeLines restores PEM that was written on one line of an npmrc.
func unescapeLines(text string) string { return strings.ReplaceAll(text, `\n`, "\n") }

// Certificates returns the CA certificates that the caller trusts besides the system's, as PEM.
func (s *Settings) Certificates() ([]byte, error) {
	bundle := certificatesIn([]byte(s.values["ca"]))
	for _, path := range slices.Compact([]string{s.path("cafile"), s.env["NODE_EXTRA_CA_CERTS"], s.env["SSL_CERT_FILE"]}) {
		if path == "" {
			continue
		}
		text, err := textfile.Read(path, maxFileBytes)
		if err != nil && path == s.path("cafile") { // Node passes over the variables' files too
			return nil, fmt.Errorf("read npm's cafile: %w", err)
		}
		bundle = append(bundle, certificatesIn(text)...)
	}
	return bundle, nil
}

// certificatesIn drops all else: the bundle goes into the container, and such a file may hold a private key too.
func certificatesIn(text []byte) []byte {
	var kept []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return kept
}
