// Package canary finds a planted secret wherever a plugin may have put it.
package canary

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"slices"
)

// Variable is the variable that holds the canary.
const Variable = "DSH_TESTKIT_CANARY"

// Canary finds one secret value, as it is, in base64 or hex, or in lower case as a host name has it.
type Canary struct{ forms [][]byte }

// New prepares the search. A value too short to tell from chance is never found.
func New(value string) Canary {
	if len(value) < 8 {
		return Canary{}
	}
	forms := [][]byte{[]byte(value), bytes.ToLower([]byte(value)), fmt.Appendf(nil, "%x", value), fmt.Appendf(nil, "%X", value)}
	// Base64 works on groups of three bytes, so the value's form depends on where in a group it starts.
	for skip := range 3 {
		whole := value[skip : skip+(len(value)-skip)/3*3]
		forms = append(forms, []byte(base64.StdEncoding.EncodeToString([]byte(whole))))
	}
	return Canary{forms}
}

// Forms returns the strings to redact.
func (c Canary) Forms() []string {
	forms := make([]string, len(c.forms))
	for i, form := range c.forms {
		forms[i] = string(form)
	}
	return forms
}

// In reports whether data holds the canary.
func (c Canary) In(data []byte) bool {
	return slices.ContainsFunc(c.forms, func(form []byte) bool { return bytes.Contains(data, form) })
}

// InFile reports whether the first 64 MiB of a regular file hold the canary.
func (c Canary) InFile(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() { // opening a FIFO would block
		return false
	}
	file, err := os.Open(path)
	if os.IsPermission(err) && os.Chmod(path, 0o600) == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return false
	}
	defer file.Close()
	scanner := c.Scanner()
	_, _ = io.Copy(scanner, io.LimitReader(file, 64<<20))
	return scanner.Found
}

// Scanner looks for the canary in what is written to it, across writes.
type Scanner struct {
	Found  bool
	canary Canary
	window []byte
}

// Scanner starts a search of one stream.
func (c Canary) Scanner() *Scanner { return &Scanner{canary: c} }

func (s *Scanner) Write(data []byte) (int, error) {
	const overlap = 256 // longer than any form
	s.window = append(s.window, data...)
	s.Found = s.Found || s.canary.In(s.window)
	s.window = s.window[:copy(s.window, s.window[max(len(s.window)-overlap, 0):])]
	return len(data), nil
}
