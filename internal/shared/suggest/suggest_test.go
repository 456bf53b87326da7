package suggest

import "testing"

func TestClose_OnlyLikelyTypos(t *testing.T) {
	for word, want := range map[string]string{"gret": "greet", "GREET": "greet", "weather": "", "我的插仵": "我的插件", "完全不同": "", "": ""} {
		if got := Close(word, []string{"greet", "tools", "我的插件"}); got != want {
			t.Errorf("%q gives %q, want %q", word, got, want)
		}
	}
}

func TestOneOf_Wording(t *testing.T) {
	for want, candidates := range map[string][]string{
		`did you mean "full"? (valid: quick, full)`: {"quick", "full"}, `did you mean "quick"?`: {"quick"}, "there is none to choose from": nil,
	} {
		if got := OneOf("ful", candidates); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
