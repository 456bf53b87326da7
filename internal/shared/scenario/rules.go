package scenario

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// ResidueRoots are the names under which the watched directories appear in reports and globs.
var ResidueRoots = []string{"dsh-home", "workspace", "home", "tmp"}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// These decide where the host writes, what it loads and how it reaches the network.
	ownedVariable = regexp.MustCompile(`(?i)^(PATH|HOME|TMPDIR|TMP|TEMP|DSH_HOME|DSH_TELEMETRY_DISABLED|DSH_TESTKIT_.*|` +
		`NODE_(OPTIONS|PATH|USE_ENV_PROXY|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED|COMPILE_CACHE)|SSL_CERT_(FILE|DIR)|` +
		`(HTTPS?|ALL|NO)_PROXY|(LD|XDG|P?NPM_CONFIG|COREPACK|YARN)_.*)$`)
	hostName = regexp.MustCompile(`(?i)^(\*\.)?([a-z0-9_-]+\.)+[a-z0-9-]+$`)
)

// ruleProblems checks what the schema cannot say, or cannot say helpfully.
func (s *Scenario) ruleProblems() problems {
	found := problems{}
	add := func(key, format string, args ...any) { found[key] = fmt.Sprintf(format, args...) }
	for name, value := range s.Env {
		switch {
		case !variableName.MatchString(name) || strings.ContainsRune(value, 0):
			add("env."+name, "%.80q is not a valid variable: names have letters, digits and _, and values no NUL", name)
		case ownedVariable.MatchString(name):
			add("env."+name, "env cannot set %s, which dsh-test sets itself", name)
		}
	}
	for i, glob := range s.Allow.Residue {
		key := fmt.Sprintf("allow.residue.%d", i)
		switch root, _, _ := strings.Cut(glob, "/"); {
		case !slices.Contains(ResidueRoots, root):
			add(key, "the glob %.200q starts with %.80q; %s", glob, root, suggest.OneOf(root, ResidueRoots))
		case !doublestar.ValidatePattern(glob) || slices.Contains(strings.Split(glob, "/"), ".."):
			add(key, "%.200q is not a valid glob: close each [ and {, and use no ..", glob)
		}
	}
	for i, host := range s.Allow.Network {
		if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
			add(fmt.Sprintf("allow.network.%d", i), "%.200q is not a public host name; write it like api.example.com or *.example.com, with no scheme, port or path", host)
		}
	}
	seen := map[string]bool{}
	for i, route := range s.HTTP.Routes {
		if seen[route.ID] {
			add(fmt.Sprintf("http.routes.%d.id", i), "another route already has the id %.80q", route.ID)
		}
		seen[route.ID] = true
		if _, err := url.ParseRequestURI(route.Path); err != nil {
			add(fmt.Sprintf("http.routes.%d.path", i), "%.200q is not a valid path; write %% as %%25", route.Path)
		}
		for name, value := range route.Headers {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				add(fmt.Sprintf("http.routes.%d.headers.%s", i, name), "%.80q is not a valid header: names have no space or colon, and values no line break", name)
			}
		}
	}
	for i, expect := range s.Browser.Expect {
		if expect == (PageExpect{}) {
			add(fmt.Sprintf("browser.expect.%d", i), "an entry of browser.expect needs text or selector")
		}
	}
	if s.Browser.Declared() && s.Checks.Browser == Off {
		add("browser", "browser has expectations, but checks.browser is off; remove one of the two")
	}
	return found
}

// AllowsHost reports whether an allow.network list covers the host.
func AllowsHost(allowed []string, host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return slices.ContainsFunc(allowed, func(entry string) bool {
		suffix, isWildcard := strings.CutPrefix(strings.ToLower(entry), "*")
		return host == suffix || isWildcard && strings.HasSuffix(host, suffix)
	})
}
