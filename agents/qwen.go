package agents

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

var qwenBatch = dialect.Event{Name: "PostToolBatch"}

const qwenShellTool = "run_shell_command"

func qwenProfile() *profile {
	return &profile{
		agent: Qwen,
		title: "Qwen Code",

		shellTool: qwenShellTool,

		homeVariable: "QWEN_HOME",
		dir:          ".qwen",
		file:         "settings.json",

		types: []string{"command", "http", "prompt"},
		keys: []string{
			"name", "env", "shell", "async", "statusMessage", "once",
			"url", "headers", "allowedEnvVars", "prompt", "model",
		},
		millisecondsFrom: 1000,
		namesShell:       true,
		expandsDollar:    true,
		switches:         qwenSwitches,

		offVariables: []string{"QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"},
		validate:     qwenValidate,
		untrusted:    qwenUntrusted,

		variables:       []string{"QWEN_PROJECT_DIR"},
		projectVariable: "QWEN_PROJECT_DIR",
		exitCode:        qwenExitCode,
		needsReason:     true,
		adapt:           qwenAdapt,
		batch:           &qwenBatch,
		holds:           qwenHolds,
		holdsAtPrompt:   true,
		refusal:         qwenTakesNoRewrite,
		prompting:       qwenPrompting,
		exposure:        qwenExposure,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart},
		reply:   qwenReply,
	}
}

// qwenPrompting knows that without a terminal Qwen Code denies an ask, and gives the model its reason.
func qwenPrompting([]string, *dialect.Event) hooks.Prompting { return hooks.PromptsMaybe }

// qwenExposure knows that no hook is shown what a monitor prints, or a command that runs out of time.
// A subagent cannot be stopped before it sends the output of a command that fails: see [qwenHolds].
func qwenExposure(t turn) hooks.Exposure {
	isShell, inSubagent := t.call.tool.Name == qwenShellTool, t.call.tool.AgentID != ""
	return hooks.Exposure{Result: t.call.tool.Name == "monitor" || isShell && inSubagent, Progress: isShell}
}

func qwenAdapt(e *dialect.Event, fields map[string]string) {
	if id := fields["tool_call_id"]; id != "" {
		fields["tool_use_id"] = id // the batch knows a call only by the model's id
	}
	isShell := rawjson.Text(fields["tool_name"]) == qwenShellTool
	if isShell && runtime.GOOS == "windows" {
		fields["tool_input"] = withShell(fields["tool_input"], qwenWindowsShell())
	}
	switch isPrompt := hooks.Kind(e.Kind) == hooks.KindUserPrompt; {
	case isPrompt && fields["submitted_prompt"] == "":
		fields["source"] = `"system"` // no person is known to have typed it
	case isPrompt:
		typed := qwenPrompt(rawjson.Text(fields["prompt"]), rawjson.Text(fields["submitted_prompt"]))
		fields["prompt"] = rawjson.Quote(typed)
	case e.On == "failure":
		fields["tool_response"] = fields["error"]
	}
}

// qwenPrompt returns the user's own words, which alone may vouch for a target. What is sent also has the
// text of each @file and of a slash command. What was submitted lacks the text of a long paste.
func qwenPrompt(sent, submitted string) string {
	if strings.HasPrefix(strings.TrimSpace(submitted), "/") {
		return submitted
	}
	typed, _, _ := strings.Cut(sent, "\n--- Content from referenced files ---")
	return typed
}

// qwenWindowsShell returns the shell in which Qwen Code runs a command on Windows.
func qwenWindowsShell() string {
	system, term := os.Getenv("MSYSTEM"), os.Getenv("TERM")
	comSpec := strings.ToLower(os.Getenv("ComSpec"))
	switch {
	case strings.HasPrefix(system, "MINGW"), strings.HasPrefix(system, "MSYS"),
		strings.Contains(term, "msys"), strings.Contains(term, "cygwin"):
		return "bash"
	case strings.HasSuffix(comSpec, "powershell.exe"), strings.HasSuffix(comSpec, "pwsh.exe"):
		return "powershell"
	}
	return "cmd"
}

// withShell returns the arguments of a command, with the one by which rules know its language.
func withShell(args, shell string) string {
	if !rawjson.IsObject(args) {
		return args
	}
	var o rawjson.Object
	for key, value := range rawjson.Members(args) {
		if key != "shell" {
			o.Raw(key, value)
		}
	}
	o.String("shell", shell)
	return string(o.Bytes())
}

// qwenTakesNoRewrite denies a rewrite, with the feedback from which the model can make that call itself.
func qwenTakesNoRewrite(_ *profile, _ *call, a answer, _ string) string {
	if a.Args == nil {
		return ""
	}
	const reason = "the arguments were rewritten, and Qwen Code cannot take a rewrite, so nothing has run: " +
		"make the changed call yourself, or leave out what a hook objects to"
	return lines(append([]string{reason}, a.Feedback...))
}

// After a tool, "continue": false puts its reason in the place of the result, and Qwen Code goes on.
func qwenReply(e *dialect.Event, _ *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPermissionRequest:
		o.permission(a, a.Halt)
		a.Halt = false
	case kind == hooks.KindPostTool && e.On == "failure" && a.hides():
		return Reply{} // see [qwenHolds]
	case kind == hooks.KindPostTool && a.hides():
		const preface = "The tool has run, and a hook has changed what you see of its result:\n"
		a = answer{Halt: true, Reason: preface + shownInstead(a)}
		o.block("block", a.Reason)
	case kind == hooks.KindPreTool && a.Verdict == hooks.VerdictAsk:
		o.setSpecific("permissionDecision", `"ask"`)
		o.setSpecific("permissionDecisionReason", rawjson.Quote(a.Reason))
	case kind == hooks.KindStop && a.Halt:
	case a.blocked():
		return cannotAsk("Qwen Code", a)
	default:
		a.Halt = false
	}
	return o.reply(e, a)
}

// qwenHolds answers the events that come between the end of a tool and the model. Qwen Code takes
// no replacement for a failure. But a deny of the batch replaces the result of its last call, and a
// deny of the empty prompt that follows ends the turn, which is left for the failure of any other.
func qwenHolds(s stateDir, e *dialect.Event, stdin string) (a answer, answered bool) {
	field := func(raw, key string) string { return rawjson.Text(rawjson.Field(raw, key)) }
	session := salvage(stdin, "session_id")
	stop := s.hiddenFile(session, "")
	a = answer{Verdict: hooks.VerdictPass}
	switch {
	case e == &qwenBatch:
		for c := range rawjson.Elements(rawjson.Field(stdin, "tool_calls")) {
			if a.blocked() { // for a call that is not the last
				_ = os.WriteFile(stop, nil, 0o600) // beside a note that was just read
			}
			a = answer{Verdict: hooks.VerdictPass}
			if shown, hidden := s.takeHidden(s.hiddenFile(session, field(c, "tool_use_id"))); hidden {
				a = answer{Verdict: hooks.VerdictDeny, Reason: shown}
			}
		}
		if s.mayHaveMissedNote(session, stdin) {
			_ = os.WriteFile(stop, nil, 0o600) // beside a note that was just seen
		}
		return a, true
	case hooks.Kind(e.Kind) != hooks.KindUserPrompt:
		return a, false
	}
	if _, hidden := s.takeHidden(stop); hidden && field(stdin, "submitted_prompt") == "" {
		const reason = "stopped, because a hook hid the output of a tool that failed, and Qwen Code would send it " +
			"to the model all the same. Use /clear before you go on"
		return answer{Verdict: hooks.VerdictDeny, Reason: reason}, true
	}
	return a, rawjson.Field(stdin, "prompt") == `""`
}

func qwenSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		sw.flag(l, l.doc.Root.Get("disableAllHooks"), true)
		if urls := l.doc.Root.Get("security").Get("allowedHttpHookUrls"); urls.IsArray() && len(urls.Items) > 0 &&
			sw.urls == nil { // the user's list is final, and an empty one allows all
			addList(&sw.urls, l, urls)
		}
	}
	return sw
}

// qwenValidate knows that Qwen Code takes comments, but empties a project's file that it cannot parse.
func qwenValidate(l *layer) {
	if bytes.IndexByte(l.data, 0) >= 0 {
		l.addError(fmt.Errorf("%s: it must be saved as UTF-8", l.path))
	}
	if data, _ := text.Decode(l.data); jsonfile.HasTrailingComma(data) {
		l.addError(fmt.Errorf("%s: it has a comma before a closing bracket", l.path))
	}
}

// qwenUntrusted knows that Qwen Code trusts every directory, unless the user has it ask.
func qwenUntrusted(in *installation) string {
	home, _ := in.p.home() // with none, it does not ask
	asks := readObject(filepath.Join(home, in.p.file)).Get("security").Get("folderTrust").Get("enabled").JSON()
	rules := cmp.Or(os.Getenv("QWEN_CODE_TRUSTED_FOLDERS_PATH"), filepath.Join(home, "trustedFolders.json"))
	if in.user || asks != "true" || trustsFolder(rules, in.Project) {
		return ""
	}
	return "Qwen Code runs no hook of a project that is not trusted: start it in " + in.Project + ", and trust that"
}
