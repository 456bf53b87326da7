package registry

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
)

// asNodeReads accepts all that the package managers do.
var asNodeReads = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Metadata is a stored answer of the registry. Reading it yields the JSON as it came.
//
// Its file holds that JSON, the stamp, the index, and last the JSON's length.
type Metadata struct {
	*io.SectionReader
	io.Closer
	stamp
	appendix *jsontext.Decoder
}

type stamp struct {
	Fetched time.Time
	ETag    string
	// Type is the media type that the registry gave.
	Type string
}

// index says where each release is, since a much-released package has tens of megabytes that should be parsed only once.
type index struct {
	Versions []string
	// Spans holds the offset and the length of each version's JSON.
	Spans [][2]int64
	Tags  map[string]string
}

func openMetadata(path string) (*Metadata, error) {
	file, err := cache.OpenSealed(path)
	if err != nil {
		return nil, err
	}
	const lengthBytes = 8
	var length int64
	m := &Metadata{Closer: file}
	if err = binary.Read(io.NewSectionReader(file, file.Size()-lengthBytes, lengthBytes), binary.BigEndian, &length); err == nil {
		m.SectionReader, m.appendix = io.NewSectionReader(file, 0, length), jsontext.NewDecoder(io.NewSectionReader(file, length, file.Size()))
		err = json.UnmarshalDecode(m.appendix, &m.stamp)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return m, nil
}

// readIndex can be called once.
func (m *Metadata) readIndex() (index, error) {
	var found index
	err := json.UnmarshalDecode(m.appendix, &found)
	return found, err
}

// writeMetadata refuses what is no JSON object, such as a proxy's error page or half an answer.
func writeMetadata(w io.Writer, s stamp, content io.Reader) error {
	out := bufio.NewWriterSize(w, 64<<10)
	decoder := jsontext.NewDecoder(io.TeeReader(content, out), asNodeReads)
	found, err := scan(decoder)
	if diskErr := out.Flush(); diskErr != nil { // the decoder takes it for a gap in the JSON
		return diskErr
	}
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed || errors.Is(err, errNotOneObject) {
		return transient{errors.New("the answer is not JSON")}
	} else if err != nil {
		return err
	}
	length := decoder.InputOffset() + int64(len(decoder.UnreadBuffer()))
	appendix := jsontext.NewEncoder(out, asNodeReads)
	return errors.Join(json.MarshalEncode(appendix, s), json.MarshalEncode(appendix, found), binary.Write(out, binary.BigEndian, length), out.Flush())
}

var errNotOneObject = errors.New("not one JSON object")

// scan checks and indexes metadata, with one release in memory at a time.
func scan(decoder *jsontext.Decoder) (index, error) {
	var found index
	addRelease := func(version string) error {
		release, err := decoder.ReadValue()
		size := int64(len(release))
		found.Versions, found.Spans = append(found.Versions, version), append(found.Spans, [2]int64{decoder.InputOffset() - size, size})
		return err
	}
	err := eachMember(decoder, func(name string) error {
		if name == "versions" && decoder.PeekKind() == '{' {
			return eachMember(decoder, addRelease)
		}
		value, err := decoder.ReadValue()
		if name == "dist-tags" {
			found.Tags = stringMembers(value)
		}
		return err
	})
	if err != nil {
		return found, err
	}
	if _, err = decoder.ReadToken(); errors.Is(err, io.EOF) {
		return found, nil
	}
	return found, cmp.Or(err, errNotOneObject)
}

// stringMembers returns the members of an object that are strings, so that one of another type does not hide the rest.
func stringMembers(object jsontext.Value) map[string]string {
	var members map[string]any
	_ = json.Unmarshal(object, &members, asNodeReads) // what is no object has none
	found := map[string]string{}
	for name, value := range members {
		if text, ok := value.(string); ok {
			found[name] = text
		}
	}
	return found
}

// eachMember reads an object. visit reads the value of each name.
func eachMember(decoder *jsontext.Decoder, visit func(name string) error) error {
	token, err := decoder.ReadToken()
	if errors.Is(err, io.EOF) || err == nil && token.Kind() != '{' {
		return errNotOneObject
	}
	for err == nil {
		if token, err = decoder.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		err = visit(token.String())
	}
	return err
}
