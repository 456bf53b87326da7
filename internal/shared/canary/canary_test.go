package canary

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const value = "canaryK7QX2M4ZP6RWK7QX2M4ZP6RWAB"

func TestScanner_EveryFormAcrossWrites(t *testing.T) {
	forms := map[string]bool{value: true, strings.ToLower(value): true, fmt.Sprintf("%x", value): true, fmt.Sprintf("%X", value): true, value[:20]: false}
	for _, before := range []string{"", "a", "ab"} {
		forms[base64.StdEncoding.EncodeToString([]byte(before+value+"z"))] = true
	}
	for form, want := range forms {
		for at := range len(form) {
			scanner := New(value).Scanner()
			_, _ = fmt.Fprint(scanner, strings.Repeat(".", 1000)+form[:at])
			_, _ = fmt.Fprint(scanner, form[at:]+strings.Repeat(".", 1000))
			if scanner.Found != want {
				t.Fatalf("%s split at %d: %v", form, at, scanner.Found)
			}
		}
	}
	if New("").In([]byte("a")) || New("a").In([]byte("b")) {
		t.Error("a missing or short canary is found everywhere")
	}
}
