package gateway

import (
	"bufio"
	"bytes"
	"io"

	"encoding/json/jsontext"
)

var tarballKey = []byte(`"tarball"`)

// pointAtGateway copies metadata with each tarball's address replaced, since package managers follow it whatever
// registry is set. It works on bytes: metadata is large, and parsing it would cost more than all the rest.
func pointAtGateway(out io.Writer, metadata io.Reader, rewrite func(address string) string) {
	const window, longestField = 64 << 10, 4 << 10
	in := bufio.NewReaderSize(metadata, window)
	var scratch []byte
	for {
		_, _ = in.Peek(longestField) // a short read is the end
		ahead, _ := in.Peek(in.Buffered())
		if len(ahead) == 0 {
			return
		}
		start, end := addressAt(ahead)
		if end > 0 {
			scratch, _ = jsontext.AppendUnquote(scratch[:0], ahead[start:end]) // a mangled address leads to a 404
			scratch, _ = jsontext.AppendQuote(scratch[:0], rewrite(string(scratch)))
			_, _ = out.Write(ahead[:start])
			_, _ = out.Write(scratch)
		} else {
			if end = bytes.Index(ahead[1:], tarballKey) + 1; end == 0 {
				end = max(len(ahead)-len(tarballKey), 1) // the key may start in the last bytes
			}
			_, _ = out.Write(ahead[:end])
		}
		_, _ = in.Discard(end)
	}
}

// addressAt finds the quoted address in text that starts with a tarball field. Otherwise it returns zeros.
func addressAt(text []byte) (start, end int) {
	const space = " \t\r\n"
	rest, isKey := bytes.CutPrefix(text, tarballKey)
	rest, hasColon := bytes.CutPrefix(bytes.TrimLeft(rest, space), []byte(":"))
	if rest = bytes.TrimLeft(rest, space); !isKey || !hasColon || !bytes.HasPrefix(rest, []byte(`"http`)) {
		return 0, 0
	}
	start = len(text) - len(rest)
	for end = start + 1; end < len(text); end++ {
		switch text[end] {
		case '\\':
			end++
		case '"':
			return start, end + 1
		}
	}
	return 0, 0
}
