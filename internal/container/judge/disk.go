package judge

import (
	"cmp"
	"path"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// disk is the watched directories, read against what the baseline leaves in them.
type disk struct {
	facts.Files
	plugin string
	byName map[string]facts.Entry
	// scaffolding holds the patterns of the files that appear anyway.
	scaffolding map[string]bool
}

func (p *Pass) diskOf(files facts.Files) disk {
	d := disk{files, p.plugin.Name, map[string]facts.Entry{}, map[string]bool{}}
	for _, entry := range files.Entries {
		d.byName[entry.Name] = entry
	}
	for _, other := range p.baseline() {
		for _, entry := range last[facts.Files](other).Entries {
			d.scaffolding[patternOf(entry)] = true
			if other.role == facts.Control && path.Dir(entry.Name) == "tmp" { // the host's own caches, which another host may be filling right now
				d.scaffolding[patternOf(entry)+"/**"] = true
			}
		}
	}
	return d
}

// patternOf returns the glob that matches the entry in another run too.
func patternOf(entry facts.Entry) string {
	return pattern(strings.ReplaceAll(cmp.Or(entry.Generic, entry.Name), facts.RandomTail, "\x01"))
}

func (d disk) isScaffolding(entry facts.Entry) bool {
	glob := patternOf(entry)
	top := strings.SplitN(glob, "/", 3)
	return d.scaffolding[glob] || d.scaffolding[top[0]+"/"+top[1]+"/**"]
}

// writerOf returns the writer of the entry, or of the nearest directory above it that is not scaffolding.
func (d disk) writerOf(entry facts.Entry) facts.Writer {
	for at := entry; at.Name != ""; at = d.byName[path.Dir(at.Name)] {
		if at.Writer != nil && (at.Writer.ByHost || at == entry || !d.scaffolding[patternOf(at)]) {
			return *at.Writer
		}
	}
	return facts.Writer{}
}

func (d disk) isSomeoneElses(entry facts.Entry) bool {
	writer := d.writerOf(entry)
	if entry.ByGuess && !strings.HasPrefix(entry.Name, "dsh-home/") { // a result, unless the plugin keeps it in the user's home
		return writer.Origin == nil || !strings.HasPrefix(entry.Name, "home/")
	}
	return writer.ByHost || writer.Origin != nil && writer.Origin.Owner != d.plugin
}

// leftover is the topmost file or directory that the plugin made, and the files and empty directories in it.
type leftover struct {
	top    facts.Entry
	leaves []facts.Entry
}

func (l leftover) glob() string {
	if l.top.Dir {
		return patternOf(l.top) + "/**"
	}
	return patternOf(l.top)
}

// leftovers groups the plugin's entries by their topmost one.
func (d disk) leftovers() []leftover {
	hasChildren := map[string]bool{}
	for _, entry := range d.Entries {
		hasChildren[path.Dir(entry.Name)] = true
	}
	var list []leftover
	groupOf := map[string]int{}
	for _, entry := range d.Entries {
		group, inside := groupOf[path.Dir(entry.Name)]
		if !inside {
			if d.isScaffolding(entry) {
				continue
			}
			group, list = len(list), append(list, leftover{top: entry})
		}
		if hasChildren[entry.Name] {
			groupOf[entry.Name] = group
		} else if !d.isSomeoneElses(entry) {
			list[group].leaves = append(list[group].leaves, entry)
		}
	}
	return keep(list, func(left leftover) bool { return len(left.leaves) > 0 })
}
