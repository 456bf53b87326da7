package gateway

import (
	"cmp"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
)

func rewritten(metadata io.Reader) string {
	var out strings.Builder
	pointAtGateway(&out, metadata, func(address string) string { return strings.Replace(address, "example", "gateway", 1) })
	return out.String()
}

func TestPointAtGateway_OnlyTheField(t *testing.T) {
	for text, want := range map[string]string{
		"{\"tarball\" :\n \"https:\\/\\/example.test\\/a\\\"\"}": "{\"tarball\" :\n \"https://gateway.test/a\\\"\"}",
		`{"readme":"\"tarball\":\"https://example.test\""}`:      "",
		`{"keywords":["tarball","https://example.test"]}`:        "",
		`{"scripts":{"tarball":"example"},"tarball":null}`:       "",
		`{"tarball":"https://example`:                            "",
	} {
		if got := rewritten(strings.NewReader(text)); got != cmp.Or(want, text) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestPointAtGateway_FieldAcrossReads(t *testing.T) {
	metadata := registrytest.Metadata("https://example.test/a.tgz")
	for padding := 64<<10 - len(metadata); padding < 64<<10; padding++ {
		text := strings.Repeat(" ", padding) + metadata
		if got := rewritten(strings.NewReader(text)); got != strings.Replace(text, "example", "gateway", 1) {
			t.Fatalf("after %d bytes: %s", padding, strings.TrimSpace(got))
		}
	}
	got := rewritten(iotest.OneByteReader(strings.NewReader(registrytest.LargeMetadata("https://example.test", 40))))
	if got != registrytest.LargeMetadata("https://gateway.test", 40) {
		t.Error("short reads give another result")
	}
}

func BenchmarkPointAtGateway(b *testing.B) {
	metadata := registrytest.LargeMetadata("https://example.test", 2000)
	b.SetBytes(int64(len(metadata)))
	for b.Loop() {
		pointAtGateway(io.Discard, strings.NewReader(metadata), func(address string) string { return "http://gateway.test" + registry.TarballPath("a", address) })
	}
}
