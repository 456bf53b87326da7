package redact

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

const secret = "canaryK7QX2M4ZP6RW"

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases on every run, unless the command line says otherwise
	os.Exit(m.Run())
}

// noise joins the pieces that the redactor reacts to.
var noise = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{
		"token=", "password", "secret: '", "Authorization: Bearer ", "https://", "user:", "@", "abcDEF123", `"`, `\`, "'", ":", " ", "\n", "\r",
		"\x1b[31m", "\x1b]0;t\x07", "\x00", "\u202e", "\xff", "世",
	}
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
})

func TestClean_Redacts(t *testing.T) {
	for text, want := range map[string]string{
		"a " + secret + " b":                           "a [redacted] b",
		secret[:5] + "\x1b[0m\x00" + secret[5:]:        "[redacted]",
		"https://me:hunter2@example.test/a":            "https://[redacted]@example.test/a",
		"authorization: Bearer abc.def":                "authorization: Bearer [redacted]",
		`{"Authorization":"Basic bWU6eA=="}`:           `{"Authorization":"Basic [redacted]"}`,
		"`/?token=abcdef12&a=1` and `_auth=abcdef12`":  "`/?token=[redacted]&a=1` and `_auth=[redacted]`",
		`{"apiKey": "abcdef12"}`:                       `{"apiKey": "[redacted]"}`,
		"{ MY_API_KEY: 'abcdef12' }":                   "{ MY_API_KEY: '[redacted]' }",
		"ghs_" + strings.Repeat("a", 36):               "[redacted]",
		"\x1b[1mbold\x1b[0m\r\nx\ry\u202e\u009b\xff\t": "bold\nx\ny\ufffd\t",
	} {
		if got := New(secret).Clean(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestClean_LeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"Set API_KEY=<your-key>, token=${MY_TOKEN} or secret=$MY_SECRET.", "GET /a?token=undefined", "const token=process.env.TOKEN",
		"Send Authorization: Bearer <token>. Authorization: token required.",
		`{"token":{"type":"string"},"apiKey":"string","password":"Enter your password","maxTokens":"100000"}`,
		`{"url":"http://example.test","to":"me@example.test"}`, "http://example.test:8080?to=me@example.test", "https://example.test:8080/@scope/a",
		"npm_config_registry, task-0123456789abcdef0123456789abcdef, sha256:0123456789abcdef, a short word",
	} {
		if got := New("short", "").Clean(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// checkClean holds for any text.
func checkClean(t rapid.TB, text string) {
	r := New(secret)
	got := r.Clean(text)
	isControl := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if strings.Contains(got, secret) || !utf8.ValidString(got) || strings.ContainsFunc(got, isControl) {
		t.Fatalf("%q gives %q", text, got)
	}
	document, _ := json.Marshal(map[string]any{"token": text, text: []string{text, text}}, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if got, err := r.CleanJSON(document); err != nil || !jsontext.Value(got).IsValid(jsontext.AllowDuplicateNames(true)) || strings.Contains(string(got), secret) {
		t.Fatalf("%s gives %s (%v)", document, got, err)
	}
	if got := r.Clean(string(document)); !jsontext.Value(got).IsValid(jsontext.AllowDuplicateNames(true)) {
		t.Fatalf("%s is no longer JSON: %s", document, got)
	}
}

func TestClean_Properties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(secret)).Draw(t, "at")
		checkClean(t, noise.Draw(t, "before")+secret[:at]+noise.Draw(t, "inside")+secret[at:]+noise.Draw(t, "after"))
	})
}

func FuzzClean(f *testing.F) {
	for _, seed := range []string{secret, `token=abcdef"`, `Authorization: Bearer A1"`, "a://b\":c@", "\x1b]" + secret, "\xc2\x1b[m\x9b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkClean(t, text) })
}

func TestCleanStrings_ReachesEveryString(t *testing.T) {
	type record struct {
		Pointer *string
		List    []string
		Any     any
		Long    string
	}
	got := record{new(secret), []string{secret}, map[string]any{secret: []any{secret, 1.0, nil}}, strings.Repeat("世", maxString)}
	New(secret).CleanStrings(&got)
	want := record{new(Mark), []string{Mark}, map[string]any{Mark: []any{Mark, 1.0, nil}}, strings.Repeat("世", maxString/3-1) + "…"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.200v", got)
	}
}

func TestCleanJSON(t *testing.T) {
	r := New(secret, `pass"word`, "300000", "null,null")
	for text, want := range map[string]string{
		`{"a":"pass\"word"}`:                                 `{"a":"[redacted]"}`,
		`["canaryK7\u001b[0mQX2M4ZP6RW"]`:                    `["[redacted]"]`,
		`{"` + secret + `":1.50}`:                            `{"[redacted]":1.50}`,
		`{"limit":300000,"b":[null,null]}`:                   `{"limit":"[redacted]","b":[null,null]}`,
		`{"apiKey":"abcdef12","token":["abcdef12"],"b":"x"}`: `{"apiKey":"[redacted]","token":["abcdef12"],"b":"x"}`,
		`{"Authorization":"Basic bWU6eA=="}`:                 `{"Authorization":"Basic [redacted]"}`,
		`{"a\":\"b":"c\":\"d"}`:                              `{"a\":\"b":"c\":\"d"}`,
		`"\npm_` + strings.Repeat("a", 36) + `"`:             `"\npm_` + strings.Repeat("a", 36) + `"`,
	} {
		if got, err := r.CleanJSON([]byte(text)); err != nil || string(got) != want+"\n" {
			t.Errorf("%s gives %s (%v), want %s", text, got, err, want)
		}
	}
	if got, err := r.CleanJSON([]byte(`{"a":`)); err == nil || got != nil {
		t.Errorf("half a value gives %s", got)
	}
}

func TestByName(t *testing.T) {
	r := New().With(secret)
	if got := r.Pairs("user: me\nPassword = a b\n" + secret); got != "user: me\nPassword = [redacted]\n[redacted]" {
		t.Errorf("pairs: %q", got)
	}
	if got := r.Address("/a?api_key=1&page=2"); got != "/a?api_key=[redacted]&page=2" {
		t.Errorf("address: %q", got)
	}
	got := r.Member("", map[string]any{"list": []any{map[string]any{"cookie": 1.0, "n": 2.0}}, secret: "/?token=1"})
	if want := (map[string]any{"list": []any{map[string]any{"cookie": Mark, "n": 2.0}}, Mark: "/?token=[redacted]"}); !reflect.DeepEqual(got, want) {
		t.Errorf("member: %v", got)
	}
}
