package pack

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

var (
	// Only at the start of a line, which leaves out comments and most strings.
	relativeImport = regexp.MustCompile(`(?m)^(?:(?:import|export)\b[\w\s{},*$]*?(?:from)?|(?:(?:const|let|var) [^=\n]+|module\.exports *)= *require\()\s*["'](\.\.?/[^"'\n]+)["']`)
	neverLoaded    = regexp.MustCompile(`(?i)(\.d\.[cm]?ts|\.map|\.md)$|^(readme|licen[cs]e|changelog|notice|docs?|types|examples?|screenshots?)\b`)
	scriptFile     = regexp.MustCompile(`\.[cm]?js$`)
)

// lacking lists what a package points at, and neither its tree nor its tarball, if there is one yet, holds.
// The host cannot do without the needed files. The others are further exports, programs and entries of `files`.
func (j *job) lacking(p *member, made *tarball) (needed, others []string) {
	m, dir, packed := p.Manifest, p.dir, map[string]bool{}
	if made != nil {
		m, packed = made.Manifest, made.Packed
	}
	if published, ok := p.PublishConfig["directory"].(string); ok {
		dir = filepath.Join(dir, published)
	}
	read := func(file string) []byte {
		text, _ := textfile.Read(filepath.Join(dir, file), maxSourceFile)
		return text
	}
	find := func(file string) string {
		for _, name := range []string{file, file + ".js", file + ".json", file + "/index.js"} {
			if info, err := os.Stat(filepath.Join(dir, name)); packed[name] || err == nil && !info.IsDir() {
				return name
			}
		}
		return ""
	}

	var queue []string
	if entry := m.Export("."); entry != "index.js" || m.Main != "" || slices.Contains(m.Targets(), entry) {
		queue = append(queue, entry)
	}
	if j.Required != nil && p.dir == j.dir {
		queue = append(queue, j.Required(m, read)...)
	}
	for _, name := range m.Bundled() {
		if made == nil && !j.restored {
			queue = append(queue, "node_modules/"+name+"/package.json")
		}
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if seen[file] || !filepath.IsLocal(file) {
			continue
		}
		seen[file] = true
		if found := find(file); found == "" {
			needed = append(needed, file)
		} else if scriptFile.MatchString(found) {
			for _, match := range relativeImport.FindAllSubmatch(read(found), -1) {
				queue = append(queue, path.Join(path.Dir(found), string(match[1])))
			}
		}
	}

	for _, pattern := range slices.Concat(m.Targets(), m.Files) {
		pattern = cmp.Or(strings.Trim(path.Clean(pattern), "/"), ".")
		if strings.HasPrefix(pattern, "!") || neverLoaded.MatchString(pattern) || packed[pattern] {
			continue
		}
		if matches, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow()); len(matches) == 0 {
			others = append(others, pattern)
		}
	}
	return needed, others
}

func (j *job) isIncomplete(p *member, made *tarball) bool {
	needed, others := j.lacking(p, made)
	return len(needed)+len(others) > 0
}
