package cache

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// MaxBytes bounds each runner's cache. The least recently used entries go first.
const MaxBytes = 4 << 30

// Only files that are named as we name them are ever listed or removed.
var ownFile = regexp.MustCompile(`^([a-z]+-[0-9a-f]{32})(\.[\w.]+)?$`)

// Item is one entry, with all its files.
type Item struct {
	Folder, Label string
	Bytes         int64
	Used          time.Time
	files         []string
}

// List returns the entries, the most recently used first.
func (c Cache) List() []*Item {
	var items []*Item
	for _, folder := range []string{Prepared, Packages} {
		byKey := map[string]*Item{}
		entries, _ := os.ReadDir(c.Path(folder, ""))
		for _, entry := range entries {
			match := ownFile.FindStringSubmatch(entry.Name())
			info, err := entry.Info()
			if match == nil || err != nil || !info.Mode().IsRegular() {
				continue
			}
			key, path := match[1], c.Path(folder, entry.Name())
			if strings.HasSuffix(path, partialSuffix) {
				key = entry.Name()
			}
			if byKey[key] == nil {
				byKey[key] = &Item{Folder: folder, Label: "an unfinished entry"}
				if folder == Packages && key == match[1] {
					byKey[key].Label = "a download"
				}
				items = append(items, byKey[key])
			}
			byKey[key].add(path, info)
		}
	}
	slices.SortFunc(items, func(a, b *Item) int { return b.Used.Compare(a.Used) })
	return items
}

func (i *Item) add(path string, info os.FileInfo) {
	i.files = append(i.files, path)
	i.Bytes += info.Size()
	if info.ModTime().After(i.Used) {
		i.Used = info.ModTime()
	}
	if i.Folder == Prepared && filepath.Ext(path) == ".json" {
		r, _ := readRecord(path)
		i.Label = cmp.Or(r.Label, "a damaged entry")
	}
}

// Prune removes what a dead process left unfinished, and the entries past the first keep bytes.
// What was used within spare stays, since another run may be reading it.
func (c Cache) Prune(keep int64, spare time.Duration) (freed int64, err error) {
	const abandonedAfter = time.Hour
	var total int64
	for _, item := range c.List() {
		age := time.Since(item.Used)
		if strings.HasSuffix(item.files[0], partialSuffix) {
			if age < abandonedAfter { // its writer may be alive, and would fail without it
				continue
			}
		} else if total += item.Bytes; total <= keep && keep > 0 || age < spare {
			continue
		}
		for _, file := range item.files {
			if failure := os.Remove(file); !os.IsNotExist(failure) { // another run may be pruning too
				err = errors.Join(err, failure)
			}
		}
		freed += item.Bytes
	}
	return freed, err
}
