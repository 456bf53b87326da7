// Package source understands where a plugin comes from, and makes the filtered snapshot of one on disk.
//
// It runs in the controller, and never runs or imports anything of the plugin's.
package source

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Source is a parsed source.
type Source struct {
	wire.Source
	// Path is set for a directory, a tarball file and a local Git repository.
	Path string
	// Name and Wanted are an npm spec's package, and its version, range or tag.
	Name, Wanted string
	Mutable      bool
	// Manifest is nil until it is known, which for a remote Git or URL source is only in the container.
	Manifest *manifest.Manifest

	upload Upload
}

// Options say how to read a source.
type Options struct {
	// Dir is what paths are relative to.
	Dir          string
	AllowMutable bool
	// Confined limits paths to what a scenario in Dir may name.
	Confined bool
}

var (
	npmSpec      = regexp.MustCompile(`^(?:npm:)?(` + manifest.NamePattern + `)(?:@(.+))?$`)
	exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$`)
	fullCommit   = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	hostedGit    = regexp.MustCompile(`^(?:(github|gitlab|bitbucket):([\w.-]+/[\w./-]+?)|([\w-][\w.-]*/[\w.-]+?))(?:\.git)?(#.*)?$`)
	looksLikeURL = regexp.MustCompile(`(?i)^[a-z][a-z+]+://|^git@`)
	looksLocal   = regexp.MustCompile(`^[./~\\]|^[A-Za-z]:[/\\]|\.(tgz|tar\.gz)$|/$`)
	gitHosts     = map[string]string{"": "github.com", "github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
)

// Parse reads a directory, a tarball, an npm spec or a Git spec. What exists on disk wins over a package's name.
func Parse(input string, options Options) (*Source, error) {
	if holdsCredentials(input) {
		return &Source{}, errors.New("the source holds credentials or a query, which would end up in reports: download or clone it, and test the copy")
	}
	s := &Source{Source: wire.Source{Input: input}}
	local := strings.TrimPrefix(input, "file:")
	if !filepath.IsAbs(local) {
		local = filepath.Join(options.Dir, local)
	}
	_, statErr := os.Stat(local)
	var err error
	switch hosted := hostedGit.FindStringSubmatch(input); {
	case input == "":
		err = errors.New("the source is empty")
	case looksLikeURL.MatchString(input) && !strings.HasPrefix(input, "file:"):
		err = s.parseURL(input, options)
	case statErr == nil:
		err = s.parseLocal(local, options)
	case hosted != nil && (hosted[1] != "" || hosted[4] != ""):
		err = s.parseURL("git+https://"+gitHosts[hosted[1]]+"/"+hosted[2]+hosted[3]+".git"+hosted[4], options)
	case looksLocal.MatchString(input) || !npmSpec.MatchString(input):
		err = fmt.Errorf("%q does not exist%s", input, nearestFile(local, options))
	default:
		match := npmSpec.FindStringSubmatch(input)
		s.Kind, s.Name, s.Wanted, s.Mutable = wire.Npm, match[1], match[2], !exactVersion.MatchString(match[2])
		if s.Wanted == "" && !options.AllowMutable {
			err = fmt.Errorf("%q is no directory here%s; as an npm package it needs an exact version, such as %s@1.0.0, or --allow-mutable-source", input, nearestFile(local, options), input)
		}
	}
	if err == nil && s.Mutable && !options.AllowMutable {
		pin := map[string]string{wire.Npm: "give an exact version", wire.Git: "end it with # and a full commit", wire.Tarball: "download it and name the file"}[s.Kind]
		err = fmt.Errorf("%q can change between runs: %s, or pass --allow-mutable-source", input, pin)
	}
	return s, err
}

func (s *Source) parseURL(input string, options Options) error {
	parsed, err := url.Parse(strings.TrimPrefix(input, "git+"))
	switch {
	case strings.HasPrefix(input, "git@") || err == nil && parsed.Scheme == "ssh":
		return errors.New("a Git source over SSH needs a key, and none enters the container: use git+https://, or clone it and test the directory")
	case err != nil:
		return errors.New("the source is not a valid URL") // not quoted: it may hold a password
	case parsed.Scheme != "https" && parsed.Scheme != "http" && parsed.Scheme != "file":
		return fmt.Errorf("%q uses %s://, and only HTTP leaves the container: use git+https://", input, parsed.Scheme)
	}
	fragment := parsed.Fragment
	parsed.Fragment = ""
	s.Kind, s.URL, s.Mutable = wire.Tarball, parsed.String(), true
	if !strings.HasPrefix(input, "git+") && !strings.HasSuffix(parsed.Path, ".git") {
		return nil
	}
	s.Kind = wire.Git
	for part := range strings.SplitSeq(fragment, "&") {
		if subdir, ok := strings.CutPrefix(part, "path:"); ok {
			s.Subdir = path.Clean("/" + subdir)[1:]
			s.Prefix = s.Subdir
		} else {
			s.Ref = part
		}
	}
	if s.Mutable = !fullCommit.MatchString(s.Ref); strings.HasPrefix(s.Ref, "-") {
		return fmt.Errorf("%q is not a Git ref", s.Ref)
	}
	if parsed.Scheme == "file" {
		return s.parseLocalGit(filepath.FromSlash(parsed.Path), options)
	}
	return nil
}

func (s *Source) parseLocal(local string, options Options) (err error) {
	if s.Path, err = resolvePath(local, options); err != nil {
		return err
	}
	info, err := os.Stat(s.Path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		s.Kind = wire.Directory
		return s.readManifest()
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is neither a directory nor a tarball", s.Input)
	}
	s.Kind = wire.Tarball
	return s.inspectTarball()
}

func (s *Source) readManifest() (err error) {
	file := filepath.Join(s.Path, manifest.FileName)
	if s.Manifest, err = manifest.Read(file); err == nil {
		err = s.Manifest.CheckPackable()
	}
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return fmt.Errorf("%s:%d: %s", Display(file), max(fault.Line, 1), fault.Cause)
	} else if os.IsNotExist(err) {
		return fmt.Errorf("%s has no package.json: run dsh-test in the plugin's directory, or name that directory", s.Path)
	}
	return err
}

func nearestFile(missing string, options Options) string {
	dir, err := resolvePath(filepath.Dir(missing), options)
	if err != nil { // a scenario must not learn the names of files that it may not reach
		return ""
	}
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	if near := suggest.Close(filepath.Base(missing), names); near != "" {
		return fmt.Sprintf(" (did you mean %q?)", near)
	}
	return ""
}
