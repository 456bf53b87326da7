package evidence

import (
	"bufio"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/org/dsh-testkit/internal/shared/words"
)

const cutNotice = "\n[cut: this stream reached the limit of 8 MiB]\n"

// Cleaning holds a few copies of a line, and one line may be a whole file, so parallel legs take turns.
var cleaning sync.Mutex

// cleanStream copies up to MaxFileBytes. It cleans whole lines, so that a secret which arrives in pieces is still found.
func (s *Store) cleanStream(file io.Writer, content io.Reader) error {
	limited := &io.LimitedReader{R: content, N: MaxFileBytes + 1}
	lines, out := bufio.NewReader(limited), bufio.NewWriter(file)
	for room := MaxFileBytes - 2*len(cutNotice); ; {
		line, readErr := lines.ReadString('\n')
		tooLong := readErr != nil && limited.N == 0
		cleaning.Lock()
		line = s.Clean(line)
		cleaning.Unlock()
		if tooLong || readErr != nil && !errors.Is(readErr, io.EOF) {
			line = s.WithoutEnd(line)
		}
		tooLong = tooLong || len(line) > room
		if tooLong {
			line = words.Cut(line, room) + cutNotice
		}
		room -= len(line)
		if _, err := out.WriteString(line); err != nil || readErr != nil || tooLong {
			return out.Flush()
		}
	}
}

// cleanJSONLines copies whole values up to MaxFileBytes, so that the file can be read back. A line that is cut, or is no JSON, is dropped.
func (s *Store) cleanJSONLines(file io.Writer, content io.Reader) error {
	notice, _ := jsontext.AppendQuote(nil, strings.TrimSpace(cutNotice)) // it is valid UTF-8
	limited := &io.LimitedReader{R: content, N: MaxFileBytes + 1}
	lines, out := bufio.NewReader(limited), bufio.NewWriter(file)
	for room := MaxFileBytes - 2*len(notice); ; {
		line, readErr := lines.ReadBytes('\n')
		cleaning.Lock()
		line, _ = s.CleanJSON(line)
		cleaning.Unlock()
		tooLong := len(line) > room || readErr != nil && limited.N == 0
		if room -= len(line); tooLong {
			line = append(notice, '\n')
		}
		if _, err := out.Write(line); err != nil || readErr != nil || tooLong {
			return out.Flush()
		}
	}
}
