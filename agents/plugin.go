package agents

import (
	"bytes"
	_ "embed" // for the plugins' code
	"errors"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

// Some agents have no commands for hooks, and load plugins in JavaScript. For those, Install
// writes one that starts "hooks respond". Its handlers are a JSON object at its top, of the form
// that other agents have in their settings. So all that is done with settings is done with it too.

// A plugin is the code that makes an agent ask the handlers, and the events on which it does.
type plugin struct {
	dialect *dialect.Dialect
	code    string // uses what sharedPluginCode defines
}

const pluginFile = "hooks-guard.js"

//go:embed plugins/respond.js
var sharedPluginCode string

const (
	pluginHeader = `// This plugin asks the hooks around each tool, and blocks the call if they cannot be asked.
// "hooks install" writes it, and "hooks uninstall" removes it. Do not edit it: the rules are in hooks.json.
import { execFile } from "node:child_process";

// prettier-ignore
`
	pluginSettingsStart = "const settings = "
)

// parsePlugin returns the settings in the text of a plugin of ours.
func parsePlugin(data []byte) (*jsonfile.Doc, error) {
	data, _ = text.Decode(data) // what cannot be decoded is none of ours
	_, rest, _ := strings.Cut(string(data), "\n"+pluginSettingsStart)
	n, err := rawjson.Prefix(rest)
	if err != nil || !rawjson.IsObject(rest[:n]) {
		return nil, errors.New(`it is not a plugin as "hooks install" writes one: move it away, and install again`)
	}
	return jsonfile.Parse([]byte(rest[:n] + "\n"))
}

// pluginWith returns the text of the agent's plugin with those settings.
func (p *profile) pluginWith(settings []byte) []byte {
	source := pluginHeader + pluginSettingsStart + string(bytes.TrimSpace(settings)) + ";\n\n" +
		"const ADVICE = {\n" +
		"  installed: " + rawjson.Quote(p.adviceOnMissing(false)) + ",\n" +
		"  portable: " + rawjson.Quote(p.adviceOnMissing(true)) + ",\n" +
		"};\n" + sharedPluginCode + "\n" + p.plugin.code
	return withUnixLines([]byte(source))
}

// hasOtherCode reports whether l is a plugin whose code is not what this program would write.
func (l *layer) hasOtherCode() bool {
	if l.p.plugin == nil {
		return false
	}
	data, _ := text.Decode(l.data) // as it was when it was parsed
	return !bytes.Equal(withUnixLines(data), l.p.pluginWith(l.doc.Bytes()))
}

func withUnixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// pluginReply always has a decision, since a plugin takes anything else for a failure.
func pluginReply(title string, a answer) Reply {
	var o rawjson.Object
	denied := a.blocked() && !a.handedOver
	if denied {
		a.Verdict, a.Reason = hooks.VerdictDeny, askAsDeny(title, a)
	}
	o.String("decision", a.Verdict.String())
	if a.blocked() {
		o.String("reason", a.Reason)
	}
	if a.Halt {
		o.Raw("halt", "true")
	}
	if a.Args != nil {
		o.Raw("updated_args", string(a.Args))
	}
	if a.Result != nil {
		o.Raw("updated_result", string(a.Result))
	}
	if a.Feedback != nil {
		o.Raw("feedback", string(encode(a.Feedback)))
	}
	var reply Reply
	if denied {
		reply = refuse(a.Reason)
	}
	reply.Stdout = string(o.Bytes()) + "\n"
	return reply
}
