package scenario

import (
	"fmt"
	"path"
	"strings"
)

// switchWords are how people write yes and no.
var switchWords = map[string]bool{
	"true": true, "yes": true, "on": true, "enabled": true, "1": true,
	"false": false, "no": false, "off": false, "disabled": false, "none": false, "0": false,
}

const (
	modeOn  = "write preferred, which is the default, or required"
	modeOff = "write off"
)

// switchAdvice says, for the keys that look like switches and are none, what to write for yes and for no.
var switchAdvice = []struct{ pattern, on, off string }{
	{"checks.*", modeOn, modeOff},
	{"observers.*", modeOn, modeOff},
	{"checks", "remove it, since every check is on by default", "switch each check off by its name, as in checks: {toggle: off}"},
	{"observers", "remove it, since every observer is on by default", "switch each observer off by its name, as in observers: {ports: off}"},
	{"browser", "write checks: {browser: required}", "write checks: {browser: off}"},
	{"expect.boot", "write success", "write failure"},
	{"recovery.onBootFailure", "write remove-plugin", "write none"},
	{"subject.build", "name the package script, as in build: build", "write " + NoBuild},
	{"sandbox", "list the backends, as in [landlock, bwrap]", "remove it, to leave the choice of a backend to the host"},
	{"allow.network", "list the host names", "remove it, since the network is closed by default"},
	{"allow.builds", "list the packages", "remove it, since install scripts are blocked by default"},
	{"allow.residue", "list the globs", "remove it, since nothing is allowed by default"},
}

// explainSwitch words a refused yes or no, for which the nearest valid spelling may mean the opposite. Otherwise it gives "".
func explainSwitch(key string, value any) string {
	written := fmt.Sprint(value)
	on, isSwitch := switchWords[strings.ToLower(written)]
	for _, advice := range switchAdvice {
		if matches, _ := path.Match(advice.pattern, key); matches && isSwitch {
			return fmt.Sprintf("cannot be %s, since it is no switch of true or false; %s", written, map[bool]string{true: advice.on, false: advice.off}[on])
		}
	}
	return ""
}
