package page

import (
	"embed"
	"strings"
)

// ControlClient is the client.js of the control bundle. It fills a settings section and a tab, which proves that
// a visit can reach them on this host.
//
//go:embed js/control-client.js
var ControlClient string

//go:embed js/*.js
var scripts embed.FS

// observerSource joins the scripts into one closure that runs in the top frame, ahead of the page's own.
func observerSource() (string, error) {
	var source strings.Builder
	source.WriteString("if (window === top) (() => {\n'use strict'\n")
	for name := range strings.FieldsSeq("wait modules scripts timers slots boot sessions panes expect controls menus outcome main") {
		script, err := scripts.ReadFile("js/" + name + ".js")
		if err != nil {
			return "", err
		}
		source.Write(script)
	}
	source.WriteString("})()\n//# sourceURL=dsh-testkit.js\n")
	return source.String(), nil
}
