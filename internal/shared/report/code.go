package report

import (
	"maps"
	"slices"
)

// Code is the stable name of a kind of finding.
type Code string

// Entry documents a code, for `dsh-test explain` and docs/findings.md.
type Entry struct {
	Code Code
	// Kind is who is at fault when the finding is an error. Empty means nobody: the stage is unsupported.
	Kind FailureKind
	// Allowable is false where the lifecycle cannot go on past the finding, so that allowing it would pass an untested plugin.
	Allowable bool
	// Verdict is set for the codes that give one of their own, whatever the stages say.
	Verdict Verdict
	Meaning string
	Fix     string
}

var catalog = map[Code]Entry{}

// Entry returns the code's documentation, which is empty for an unknown code.
func (c Code) Entry() Entry { return catalog[c] }

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(catalog)) }

func blocking(code Code, kind FailureKind, meaning, fix string) Code {
	catalog[code] = Entry{Code: code, Kind: kind, Meaning: meaning, Fix: fix}
	return code
}

func allowable(code Code, meaning, fix string) Code {
	catalog[code] = Entry{Code: code, Kind: KindAssertion, Allowable: true, Meaning: meaning, Fix: fix}
	return code
}

func deciding(code Code, kind FailureKind, verdict Verdict, meaning, fix string) Code {
	catalog[code] = Entry{Code: code, Kind: kind, Verdict: verdict, Meaning: meaning, Fix: fix}
	return code
}
