package observe

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	uuid        = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	word        = regexp.MustCompile(`[A-Za-z0-9]+`)
	number      = regexp.MustCompile(`^[0-9]+([TZ][0-9]*)*$`)
	hexadecimal = regexp.MustCompile(`^[0-9a-f]{6,}$`)
	digitInside = regexp.MustCompile(`[0-9][A-Za-z]`)
	longNumber  = regexp.MustCompile(`[0-9]{4,}`)
	// Terms whose digits are part of an ordinary name, as in base64url or i18next.
	term          = regexp.MustCompile(`(?i)base(32|64)|utf(8|16)|sha(1|256|512)|md5|i18n|l10n|a11y|k8s|oauth2|auth0|log4j|neo4j|web3|e2e|p2p|2fa|sqlite3|win32|(arm|x)64|http2|ipv[46]|mp[34]`)
	starRun       = regexp.MustCompile(`\x00([-_.:]*\x00)*`)
	globCharacter = regexp.MustCompile(`[*?\[\]{}\\]`)
	unprintable   = regexp.MustCompile(`[\p{Cc}\p{Cf}\x{fffd}]+`)
)

// Pattern turns a name into a glob that also matches it on another run: ids, numbers and dates become *.
func Pattern(name string) string {
	const wild = "\x00" // no name holds one
	name = uuid.ReplaceAllString(unprintable.ReplaceAllString(name, wild), wild)
	name = word.ReplaceAllStringFunc(name, func(w string) string {
		isHex := hexadecimal.MatchString(w) && (len(w) >= 8 || strings.ContainsAny(w, "0123456789"))
		if number.MatchString(w) || isHex || len(w) >= 6 && digitInside.MatchString(term.ReplaceAllString(w, "x")) {
			return wild
		}
		return longNumber.ReplaceAllString(w, wild)
	})
	return starRun.ReplaceAllString(globCharacter.ReplaceAllString(name, `\$0`), "*")
}

// Leftover is the topmost file or directory that the plugin made, and the files and empty directories in it.
type Leftover struct {
	Top    string
	IsDir  bool
	Leaves []string
}

// Leftovers groups the entries of the snapshot that are not scaffolding by their topmost one.
func (s Snapshot) Leftovers(isScaffolding func(name string) bool) []Leftover {
	hasChildren := map[string]bool{}
	for name := range s {
		hasChildren[path.Dir(name)] = true
	}
	var list []Leftover
	groupOf := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(s)) { // parents sort before their children
		group, inside := groupOf[path.Dir(name)]
		if !inside {
			if isScaffolding(name) {
				continue
			}
			group = len(list)
			list = append(list, Leftover{Top: name, IsDir: s[name].Type.IsDir()})
		}
		if hasChildren[name] {
			groupOf[name] = group
		} else {
			list[group].Leaves = append(list[group].Leaves, name)
		}
	}
	return list
}

// Covered reports whether one of the globs matches the name or a directory above it.
func Covered(name string, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
