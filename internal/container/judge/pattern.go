package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	randomID     = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)
	number       = regexp.MustCompile(`^[0-9]+([TZ][0-9]*)*$`)
	hexadecimal  = regexp.MustCompile(`^[0-9a-f]{6,}$`)
	digitInside  = regexp.MustCompile(`[0-9][A-Za-z]`)
	longNumber   = regexp.MustCompile(`[0-9]{4,}`)
	// Terms whose digits are part of an ordinary name, as in base64url or i18next.
	term          = regexp.MustCompile(`(?i)base(32|64)|utf(8|16)|sha(1|256|512)|md5|i18n|l10n|a11y|k8s|oauth2|auth0|log4j|neo4j|web3|e2e|p2p|2fa|sqlite3|win32|(arm|x)64|http2|ipv[46]|mp[34]`)
	starRun       = regexp.MustCompile(`\x00([-_.:]*\x00)*`)
	globCharacter = regexp.MustCompile(`[*?\[\]{}\\]`)
	unprintable   = regexp.MustCompile(`[\p{Cc}\p{Cf}\x{fffd}]+`)
)

// pattern turns a name into a glob that also matches it on another run: ids, numbers and dates become *.
func pattern(name string) string {
	const wild = "\x00" // no name holds one
	name = randomID.ReplaceAllString(unprintable.ReplaceAllString(name, wild), wild)
	name = alphanumeric.ReplaceAllStringFunc(name, func(w string) string {
		isHex := hexadecimal.MatchString(w) && (len(w) >= 8 || strings.ContainsAny(w, "0123456789"))
		if number.MatchString(w) || isHex || len(w) >= 6 && digitInside.MatchString(term.ReplaceAllString(w, "x")) {
			return wild
		}
		return longNumber.ReplaceAllString(w, wild)
	})
	return starRun.ReplaceAllString(globCharacter.ReplaceAllString(name, `\$0`), "*")
}

// covered reports whether one of the globs matches the name or a directory above it.
func covered(name string, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
