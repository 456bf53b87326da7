package npmrc

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// load reads the settings of a home directory that holds the files, and is not the working directory.
func load(t *testing.T, files map[string]string, environ ...string) *Settings {
	t.Helper()
	home := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(append(environ, "HOME="+home, "npm_config_globalconfig=~/global"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRegistry_Precedence(t *testing.T) {
	s := load(t, map[string]string{
		".npmrc": "\ufeffregistry=user\r\n; @b:registry=comment\r\n@a:registry = \"user-a\"\r\n",
		"global": "@a:registry=global-a\n@b:registry=global-b # why\n",
	}, "NPM_CONFIG_REGISTRY=environment")
	for name, want := range map[string]string{"x": "environment", "@a/x": "user-a", "@b/x": "global-b", "@c/x": "environment"} {
		if got := s.Registry(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestLoad_NeverTheProjectsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(".npmrc", []byte("registry=project"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := Load([]string{"npm_config_globalconfig=" + os.DevNull}); err != nil || s.Registry("a") != "" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestCredentials_OwnOriginAndPathOnly(t *testing.T) {
	s := load(t, map[string]string{".npmrc": `
//a.example.test/:_authToken=${TOKEN}
//a.example.test/team/:_auth=dGVhbQ==
//b.example.test:8443/npm/:username=me
//b.example.test:8443/npm/:_password=cGFzcw==
//c.example.test/:_authToken=${UNSET}
_authToken=unscoped`}, "TOKEN=to#ken")
	for address, want := range map[string]string{
		"https://a.example.test/x": "Bearer to#ken", "https://A.example.test:443/x": "Bearer to#ken", "https://a.example.test/team/x": "Basic dGVhbQ==",
		"https://a.example.test/teams/x": "Bearer to#ken", "https://b.example.test:8443/npm/x": "Basic bWU6cGFzcw==",
		"https://b.example.test:8443/x": "", "https://b.example.test/npm/x": "", "https://a.example.test:8443/x": "", "https://c.example.test/x": "",
		"https://a.example.test.other.test/x": "", "https://other.test//a.example.test/x": "",
	} {
		target, _ := url.Parse(address)
		if got := s.Credentials(target, &url.URL{Host: "registry.example.test"}).Authorization; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
		if _, sent, ok := strings.Cut(want, " "); ok && !slices.Contains(s.Secrets(), sent) {
			t.Errorf("%q would not be redacted", sent)
		}
	}
}

func TestCredentials_ARegistryLendsItsOwnToItsHost(t *testing.T) {
	s := load(t, map[string]string{".npmrc": "//a.example.test/npm/:_authToken=registry\n//a.example.test/team/:_authToken=team"})
	registry, _ := url.Parse("https://a.example.test/npm/")
	for address, want := range map[string]string{
		"https://a.example.test/files/x.tgz": "Bearer registry", "https://A.example.test:443/x.tgz": "Bearer registry", "https://a.example.test/team/x.tgz": "Bearer team",
		"https://a.example.test:8443/npm/x.tgz": "", "https://files.a.example.test/npm/x.tgz": "",
	} {
		target, _ := url.Parse(address)
		if got := s.Credentials(target, registry).Authorization; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestRegistryIdentity_HasNoCredentials(t *testing.T) {
	for setting, want := range map[string]string{
		"": "", "https://me:secret@A.example.test:443/npm/?token=secret": "a.example.test/npm", "http://a.example.test:4873": "a.example.test:4873",
	} {
		if got := load(t, nil, "npm_config_@a:registry="+setting).RegistryIdentity("@a/x"); got != want {
			t.Errorf("%q gives %q", setting, got)
		}
	}
}

func TestProxy_SettingsBeforeVariables(t *testing.T) {
	for text, want := range map[string][2]string{
		"": {"plain", "secure"}, "proxy=a": {"a", "a"}, "https-proxy=b": {"plain", "b"}, "proxy=false\nhttps-proxy=null": {"plain", "secure"},
	} {
		got := load(t, map[string]string{".npmrc": text}, "http_proxy=plain", "HTTPS_PROXY=secure").Proxy()
		if [2]string{got.HTTPProxy, got.HTTPSProxy} != want {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestCertificates_NothingElse(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\nYQ==\n-----END CERTIFICATE-----\n"
	bundle := strings.ReplaceAll(certificate, "CERTIFICATE", "PRIVATE KEY") + certificate
	for text, want := range map[string]string{
		"cafile=~/ca.pem": certificate, `ca[]="` + strings.ReplaceAll(bundle, "\n", `\n`) + `"`: certificate, "ca=null\ncafile=null": "",
	} {
		got, err := load(t, map[string]string{".npmrc": text, "ca.pem": bundle}, "NODE_EXTRA_CA_CERTS=absent.pem").Certificates()
		if err != nil || string(got) != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	if _, err := load(t, nil, "npm_config_cafile=absent.pem").Certificates(); err == nil {
		t.Error("a missing cafile is passed over")
	}
}
