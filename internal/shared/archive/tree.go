// Package archive moves directory trees and npm tarballs through tar streams.
package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Writer writes a tar whose entries belong to root and can be read by everyone.
type Writer struct {
	*tar.Writer
	buffered *bufio.Writer
	scratch  []byte
}

// NewWriter starts a tar. Close finishes it and leaves out open.
func NewWriter(out io.Writer) *Writer {
	buffered := bufio.NewWriterSize(out, 256<<10)
	return &Writer{tar.NewWriter(buffered), buffered, make([]byte, 256<<10)}
}

// Close writes the end of the archive.
func (w *Writer) Close() error { return errors.Join(w.Writer.Close(), w.buffered.Flush()) }

// AddBytes adds a regular file with the given content.
func (w *Writer) AddBytes(name string, data []byte) error {
	if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

// AddLink adds a symbolic link.
func (w *Writer) AddLink(name, target string) error {
	return w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target, Mode: 0o777})
}

// Add adds the directory, link or regular file at source. Anything else is passed over.
func (w *Writer) Add(name, source string) error {
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.WriteHeader(&tar.Header{Name: name + "/", Typeflag: tar.TypeDir, Mode: 0o755, ModTime: info.ModTime()})
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return w.AddLink(name, target)
	case info.Mode().IsRegular():
		return w.AddFile(name, source, info.Mode()&0o100 != 0)
	}
	return nil
}

// AddFile adds the content of a regular file.
func (w *Writer) AddFile(name, source string, executable bool) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: info.Size(), ModTime: info.ModTime()}
	if executable {
		header.Mode = 0o755
	}
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	if n, err := io.CopyBuffer(w, io.LimitReader(file, header.Size), w.scratch); err != nil || n == header.Size {
		return err
	}
	return fmt.Errorf("%s shrank while it was read", source)
}

// AddTree adds dir and all below it, under the name prefix, but for the regular files that a leaveOut picks.
func (w *Writer) AddTree(prefix, dir string, leaveOut func(name string) bool) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || leaveOut != nil && entry.Type().IsRegular() && leaveOut(name) {
			return err
		}
		return w.Add(path.Join(prefix, name), filepath.Join(dir, name))
	})
}

// Extract unpacks a tar into dir, which it creates. No entry can write outside it.
func Extract(in io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	made, scratch := map[string]bool{".": true}, make([]byte, 256<<10)
	return Each(bufio.NewReaderSize(in, 256<<10), func(header *tar.Header, content io.Reader) error {
		name := path.Clean(header.Name)
		if parent := path.Dir(name); !made[parent] {
			made[parent] = true
			if err := root.MkdirAll(parent, 0o755); err != nil {
				return err
			}
		}
		switch header.Typeflag {
		case tar.TypeDir:
			made[name] = true
			return root.MkdirAll(name, 0o755)
		case tar.TypeSymlink:
			return root.Symlink(header.Linkname, name)
		case tar.TypeReg:
			file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm()|0o600)
			if err != nil {
				return err
			}
			_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, scratch) // bare, or the file would allocate a buffer of its own
			return errors.Join(err, file.Close())
		}
		return nil
	})
}

// Each calls visit for every entry of a tar. Returning fs.SkipAll stops without an error.
func Each(in io.Reader, visit func(*tar.Header, io.Reader) error) error {
	reader := tar.NewReader(in)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(header, reader)
		}
		if errors.Is(err, fs.SkipAll) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
