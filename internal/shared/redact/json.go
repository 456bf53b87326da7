package redact

import (
	"bytes"
	"encoding/json/jsontext"
	"strings"
)

// CleanJSON is Clean for one JSON value, and returns one on a line of its own.
// It cleans the decoded strings, so that an escape cannot hide a secret and no redaction can break the syntax.
func (r Redactor) CleanJSON(text []byte) ([]byte, error) {
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(text), lenient...), jsontext.NewEncoder(&out, lenient...)
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		container, count := decoder.StackIndex(decoder.StackDepth())
		switch kind := token.Kind(); {
		case kind == '"' && container == '{' && count%2 == 1:
			name = r.Clean(token.String())
			token = jsontext.String(name)
		case kind == '"' && container == '{':
			token = jsontext.String(r.cleanMember(name, token.String()))
		case kind == '"':
			token = jsontext.String(r.Clean(token.String()))
		case kind == '0' && r.Conceal(token.String()) != token.String():
			token = jsontext.String(Mark)
		}
		if err := encoder.WriteToken(token); err != nil || decoder.StackDepth() == 0 {
			return out.Bytes(), err
		}
	}
}

// cleanMember cleans a value as it would stand after its name, since some shapes begin with the name.
func (r Redactor) cleanMember(name, value string) string {
	const colon = `":"`
	name = name[strings.LastIndexByte(name, '"')+1:]
	_, value, _ = strings.Cut(r.Clean(name+colon+value), colon)
	return value
}
