// Package npmrc reads the caller's registry settings: from the environment and the user and global npmrc.
//
// A project's own .npmrc is never read, since a pull request could point it, and the caller's token, anywhere.
package npmrc

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

const maxFileBytes = 4 << 20

var variable = regexp.MustCompile(`\$\{([^}?]+)\??\}`)

// Settings are npm's keys and values, with variables expanded.
type Settings struct {
	values map[string]string
	env    map[string]string
}

// Load reads the settings that npm would use outside any project.
func Load(environ []string) (*Settings, error) {
	s := &Settings{values: map[string]string{}, env: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		s.env[name] = value
		const prefix = "npm_config_"
		if value == "" || !strings.HasPrefix(strings.ToLower(name), prefix) {
			continue
		}
		if key := name[len(prefix):]; strings.HasPrefix(key, "//") {
			s.values[key] = value
		} else if key != "" {
			s.values[strings.ToLower(key[:1]+strings.ReplaceAll(key[1:], "_", "-"))] = value
		}
	}
	user := s.path("userconfig")
	if user == "" && s.home() != "" {
		user = filepath.Join(s.home(), ".npmrc")
	}
	if err := s.read(user); err != nil {
		return nil, err
	}
	return s, s.read(cmp.Or(s.path("globalconfig"), s.globalFile()))
}

func (s *Settings) globalFile() string {
	prefix := s.path("prefix")
	if node, err := exec.LookPath("node"); prefix == "" && err == nil {
		node, _ = filepath.EvalSymlinks(node)
		prefix = filepath.Dir(filepath.Dir(node))
	}
	if !filepath.IsAbs(prefix) {
		return ""
	}
	return filepath.Join(prefix, "etc", "npmrc")
}

// read adds a file's settings below those that are already known.
func (s *Settings) read(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // /dev/null is a common way to say "none"
		return nil
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return fmt.Errorf("read the npm settings: %w", err)
	}
	found := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value := Split(line) // before variables are expanded: a # in a token starts no comment
		if key, value = s.expand(key), s.expand(value); key == "ca[]" || key == "ca" {
			found["ca"] += unescapeLines(value) + "\n"
		} else if key != "" {
			found[key] = value
		}
	}
	for key, value := range found {
		s.values[key] = cmp.Or(s.values[key], value)
	}
	return nil
}

func (s *Settings) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(use string) string { return s.env[variable.FindStringSubmatch(use)[1]] })
}

// optional returns a setting that npm lets null or false switch off.
func (s *Settings) optional(key string) string {
	if value := s.values[key]; value != "null" && value != "false" {
		return value
	}
	return ""
}

// path returns a setting that names a file, which may start with ~/.
func (s *Settings) path(key string) string {
	if rest, ok := strings.CutPrefix(s.optional(key), "~/"); ok {
		return filepath.Join(s.home(), rest)
	}
	return s.optional(key)
}

func (s *Settings) home() string { return cmp.Or(s.env["HOME"], s.env["USERPROFILE"]) }

// Split returns the key and value of one line of an npmrc, or nothing for a comment or a blank line.
func Split(line string) (key, value string) {
	key, value, _ = strings.Cut(line, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if strings.HasPrefix(key, ";") || strings.HasPrefix(key, "#") {
		return "", ""
	}
	if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0] {
		return key, value[1 : len(value)-1]
	}
	if comment := strings.IndexAny(value, ";#"); comment >= 0 {
		value = strings.TrimSpace(value[:comment])
	}
	return key, value
}

// Registry returns the registry of a package, or "" when npm's own default applies.
func (s *Settings) Registry(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(s.values[scope+":registry"], s.values["registry"])
}

// RegistryIdentity names the registry of a package for a cache key, without credentials. It is "" for npm's own default.
func (s *Settings) RegistryIdentity(name string) string {
	address, err := url.Parse(s.Registry(name))
	if err != nil { // nothing can be fetched from it, so nothing is stored under this name
		return "unusable"
	}
	return Host(address) + strings.TrimSuffix(address.Path, "/")
}

// Proxy returns the caller's proxy settings.
func (s *Settings) Proxy() *httpproxy.Config {
	env := func(name string) string { return cmp.Or(s.env[name], s.env[strings.ToLower(name)]) }
	return &httpproxy.Config{
		HTTPProxy:  cmp.Or(s.optional("proxy"), env("HTTP_PROXY")),
		HTTPSProxy: cmp.Or(s.optional("https-proxy"), s.optional("proxy"), env("HTTPS_PROXY")),
		NoProxy:    cmp.Or(s.values["noproxy"], env("NO_PROXY")),
	}
}

// Passed returns the variables of the caller's that a worker gets. None is a secret.
func (s *Settings) Passed() []string {
	if keys, set := s.env["COREPACK_INTEGRITY_KEYS"]; set {
		return []string{"COREPACK_INTEGRITY_KEYS=" + keys}
	}
	return nil
}
