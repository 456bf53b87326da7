package worker

import (
	"bytes"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
)

// Bounds on how much stored data is compared.
const (
	mostStoredFiles = 500
	mostStoredBytes = 4 << 20
)

var (
	// A key says how data is laid out, which a new version may change. Numbers say too little.
	jsonKey    = regexp.MustCompile(`"[^"\n]*"\s*:`)
	storedWord = regexp.MustCompile(`\p{Han}{2,}|\pL{4,}`)
	literal    = regexp.MustCompile(`^(true|false|null)$`)
)

// readStored returns the content of the files that the test picks.
func (a *attempt) readStored(picks func(name string) bool) map[string][]byte {
	contents, now := map[string][]byte{}, a.snapshot()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name].Type.IsRegular() && now[name].Size <= mostStoredBytes && len(contents) < mostStoredFiles && picks(name) && !under(dshHome, name, dsh.IsSessionLog) {
			contents[name], _ = os.ReadFile(a.watched.Path(name)) // what cannot be read shows nothing
		}
	}
	return contents
}

// rememberStored keeps what is on disk before the plugin or the host is replaced.
func (a *attempt) rememberStored() {
	a.disk.beforeUpdate = a.snapshot()
	a.disk.storedByOldVersion = a.readStored(func(name string) bool { return !a.disk.afterInstall.Has(name) })
}

func wordsOf(content []byte) [][]byte {
	return slices.DeleteFunc(storedWord.FindAll(jsonKey.ReplaceAll(content, nil), 1000), literal.Match)
}

// storedData compares what the old version stored with what is there once the new one has been used.
func storedData(_ context.Context, r *run) (seen facts.StoredData, err error) {
	if r.old == nil {
		return seen, errNothingToSee
	}
	now := r.snapshot()
	written := r.readStored(func(name string) bool {
		return !now.Same(name, r.disk.beforeUpdate) && !strings.HasPrefix(name, "tmp/")
	})
	for _, content := range written {
		seen.Opaque = seen.Opaque || !utf8.Valid(content)
	}
	for _, name := range slices.Sorted(maps.Keys(r.disk.storedByOldVersion)) {
		content, rewritten := written[name]
		had := wordsOf(r.disk.storedByOldVersion[name])
		survives := slices.ContainsFunc(had, func(word []byte) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(written)), func(content []byte) bool { return bytes.Contains(content, word) })
		})
		if isGone := !now.Has(name) || rewritten && len(wordsOf(content)) == 0; isGone && len(had) > 0 && !survives {
			seen.Lost = append(seen.Lost, name)
		}
	}
	return seen, nil
}
