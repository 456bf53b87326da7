// Package observe watches what a plugin does to the machine around it: files, ports and resources.
package observe

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Roots maps the name under which a watched directory is reported to its path.
type Roots map[string]string

// Path returns where a reported name is on disk.
func (r Roots) Path(name string) string {
	root, rest, _ := strings.Cut(name, "/")
	return filepath.Join(r[root], rest)
}

// Name returns how a path is reported, or "" when it lies in no root.
func (r Roots) Name(path string) string {
	for name, dir := range r {
		if rest, ok := strings.CutPrefix(path, dir+"/"); ok {
			return name + "/" + rest
		}
	}
	return ""
}

// File is what a snapshot keeps of one entry. Contents are never read, so a FIFO cannot block it.
type File struct {
	Type     fs.FileMode
	Size     int64
	Modified time.Time
}

// Snapshot maps reported names to files.
type Snapshot map[string]File

// Snapshot lists everything under the roots, but for the names that skip picks and all below them.
func (r Roots) Snapshot(skip func(name string) bool) Snapshot {
	s := Snapshot{}
	for name, dir := range r {
		s.add(name, dir, skip)
	}
	return s
}

func (s Snapshot) add(name, dir string, skip func(string) bool) {
	const listAndEnter = 0o500
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&listAndEnter != listAndEnter {
		_ = os.Chmod(dir, 0o700) // the plugin runs as we do, so what it locks we can open
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		child := name + "/" + entry.Name()
		if skip(child) {
			continue
		}
		file := File{Type: entry.Type()}
		if entry.IsDir() {
			s.add(child, filepath.Join(dir, entry.Name()), skip)
		} else if info, err := entry.Info(); err == nil {
			file.Size, file.Modified = info.Size(), info.ModTime()
		}
		s[child] = file
	}
}

// Has reports whether the snapshot holds the name.
func (s Snapshot) Has(name string) bool {
	_, ok := s[name]
	return ok
}

// Same reports whether an entry was there before, with the same size and time.
func (s Snapshot) Same(name string, before Snapshot) bool {
	was, existed := before[name]
	now := s[name]
	return existed && was.Type == now.Type && was.Size == now.Size && was.Modified.Equal(now.Modified)
}
