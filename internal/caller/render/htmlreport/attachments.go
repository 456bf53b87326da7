package htmlreport

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/png"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// These bounds keep the page small enough to attach to a message and to open on a phone.
const (
	maxImageBytes  = 2 << 20
	maxImagesBytes = 6 << 20
	maxImages      = 24
	maxImageSide   = 8192
	maxLogBytes    = 64 << 10
	maxLogsBytes   = 1 << 20
	maxLogs        = 200
)

// attachments are the files of the run directory that the page holds.
type attachments struct {
	Images []image
	Logs   []logTail
	// LeftOut counts the screenshots and logs that are missing, unreadable or over the bounds.
	LeftOut int

	dir                  fs.FS
	anchors              map[string]string
	imageBytes, logBytes int
}

type image struct {
	Path, Anchor  string
	Source        template.URL
	Width, Height int
}

type logTail struct {
	Path, Anchor, Text string
	Cut                bool
}

// Anchor returns the id under which the page shows an artifact, or "" if it does not.
func (a attachments) Anchor(artifact string) string { return a.anchors[artifact] }

func attach(r *report.Report, dir fs.FS) attachments {
	a := attachments{dir: dir, anchors: map[string]string{}}
	for _, name := range byRelevance(r) {
		var accounted bool
		switch path.Ext(name) {
		case ".png":
			accounted = a.addImage(name)
		case ".log":
			accounted = a.addLog(name)
		default:
			continue
		}
		if !accounted {
			a.LeftOut++
		}
	}
	return a
}

// byRelevance puts the artifacts that findings cite first, so that the bounds never cost those, and then follows the stages.
func byRelevance(r *report.Report) []string {
	var wanted, ordered []string
	for _, finding := range r.Findings {
		wanted = append(wanted, finding.Evidence...)
	}
	for _, stage := range r.Stages {
		wanted = append(wanted, stage.Artifacts...)
	}
	remaining := map[string]bool{}
	for _, name := range r.Artifacts {
		remaining[name] = true
	}
	for _, name := range slices.Concat(wanted, r.Artifacts) {
		if remaining[name] {
			ordered = append(ordered, name)
			delete(remaining, name)
		}
	}
	return ordered
}

func (a *attachments) addImage(name string) bool {
	if len(a.Images) == maxImages {
		return false
	}
	data, cut, err := a.readTail(name, min(maxImageBytes, maxImagesBytes-a.imageBytes))
	if err != nil || cut {
		return false
	}
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(size.Width, size.Height) > maxImageSide {
		return false
	}
	a.imageBytes += len(data)
	source := template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(data)) //nolint:gosec // Base64 holds no markup.
	a.Images = append(a.Images, image{name, a.newAnchor(name), source, size.Width, size.Height})
	return true
}

func (a *attachments) addLog(name string) bool {
	data, cut, err := a.readTail(name, min(maxLogBytes, maxLogsBytes-a.logBytes))
	if err != nil || len(data) == 0 || len(a.Logs) == maxLogs {
		// An empty log has nothing to miss.
		return err == nil && len(data) == 0 && !cut
	}
	a.logBytes += len(data)
	if _, wholeLines, _ := bytes.Cut(data, []byte("\n")); cut && len(wholeLines) > 0 {
		data = wholeLines
	}
	a.Logs = append(a.Logs, logTail{name, a.newAnchor(name), strings.ToValidUTF8(string(data), "\uFFFD"), cut})
	return true
}

func (a *attachments) newAnchor(name string) string {
	a.anchors[name] = fmt.Sprintf("file-%d", len(a.anchors)+1)
	return a.anchors[name]
}

// readTail returns a regular file's last bytes, and whether it has more.
func (a *attachments) readTail(name string, limit int) (data []byte, cut bool, err error) {
	info, err := a.statWithoutLinks(name)
	if err != nil {
		return nil, false, err
	}
	file, err := a.dir.Open(name)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()
	skip := max(0, info.Size()-int64(limit))
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(skip, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, skip)
	}
	if err != nil {
		return nil, false, err
	}
	data, err = io.ReadAll(io.LimitReader(file, int64(limit)))
	return data, skip > 0, err
}

// statWithoutLinks refuses a link anywhere in the path, through which a stored run could pull a private file into the page.
func (a *attachments) statWithoutLinks(name string) (fs.FileInfo, error) {
	if a.dir == nil || !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if info, err := fs.Lstat(a.dir, parent); err != nil || !info.IsDir() {
			return nil, fs.ErrInvalid
		}
	}
	info, err := fs.Lstat(a.dir, name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	return info, nil
}
