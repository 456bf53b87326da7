package manifest

import (
	"fmt"
	"slices"
	"testing"
)

func TestNodeRange_AllowsMajor(t *testing.T) {
	for engines, want := range map[string]string{
		`{"node": ">=26"}`: "[26]", `{"node": ">= 18"}`: "[22 24 26]", `{"node": "^22.19.0 || >=26.1"}`: "[22 26]", `{"node": "24.x"}`: "[24]",
		`{"node": "22 - 24"}`: "[22 24]", `{"node": ">=22 <26"}`: "[22 24]", `{"node": "~24.16.1"}`: "[24]", `{"node": "v22.19.0"}`: "[22]",
		`{"node": ">24.3 <24.9"}`: "[24]", `{"node": ">24"}`: "[26]", `{"node": "<=24"}`: "[22 24]", `{"node": "^20"}`: "[]",
		`{"node": "*"}`: "[22 24 26]", `{"node": "lts"}`: "[22 24 26]", `{"node": 24}`: "[22 24 26]", `["node >=26"]`: "[22 24 26]", `{}`: "[22 24 26]",
	} {
		m, err := Parse([]byte(`{"engines": ` + engines + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.DeleteFunc([]int{22, 24, 26}, func(major int) bool { return !m.NodeRange().AllowsMajor(major) }); fmt.Sprint(got) != want {
			t.Errorf("%s allows %v, want %s", engines, got, want)
		}
	}
}
