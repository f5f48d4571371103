package agents

import (
	"cmp"
	"math"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// profiles lists the agents. Each has a file of its name, with its profile and all that is particular to it.
func profiles() []*profile {
	return []*profile{
		claudeProfile(), lettaProfile(), codexProfile(), geminiProfile(), copilotProfile(), cursorProfile(),
		qwenProfile(), crushProfile(), openCodeProfile(), piProfile(),
	}
}

// A profile is what there is to know of an agent beyond how it runs a hook, which its [dialect.Dialect] says.
type profile struct {
	agent Agent
	title string

	shellTool string // its tool for commands, if that is not Bash

	// Where its settings are.
	homeVariable string // names its user directory, if that is not ~/.<agent>
	inConfigHome bool   // it is $XDG_CONFIG_HOME/<agent> or ~/.config/<agent> instead
	homeSubdir   string // it is this directory in ~/.<agent> instead
	userSubdir   string
	dir          string  // in a project; empty for the project's own
	file, local  string  // in dir; local is the project's private layer
	config       string  // a file of TOML beside file, with more hooks
	readsAll     bool    // every other JSON file beside file has hooks too
	inlineDir    string  // in a project; its settings, and those in the user's directory, have hooks too
	localFirst   bool    // its layers run from the most local to the user's
	plugin       *plugin // if set, file is this plugin, with the settings inside it

	// What they hold.
	flat               bool      // handlers are in no group
	versioned          bool      // the file has a version
	snakeCaseEvents    bool      // pre_tool_use is PreToolUse too
	types              []string  // of handlers that run here; nil if all are commands, and have no type
	otherTypes         []string  // of handlers that it knows and that do not
	keys               []string  // of a handler, besides type, command and timeout
	matchesOnlyTools   bool      // a group has a matcher only on the events of a tool
	wholeSeconds       bool      // a timeout has no fraction, and is at least 1
	millisecondsFrom   float64   // if not 0, a timeout of that much or more is in milliseconds
	failClosed         [2]string // the key and the JSON by which a handler's failure blocks
	pluginRoots        []string  // variables that name a plugin's directory
	pluginData         []string  // variables that name the directory of a plugin's data
	pasted             []string  // variables that it pastes into a command, whatever the quotes
	shell              Shell     // runs a handler that names none, on every system; empty for the system's own
	namesShell         bool      // a handler may say in which shell it runs
	systemShellTool    string    // the tool that runs PowerShell on Windows, though its name does not say so
	expandsDollar      bool      // it expands any $ in a command, and takes ${/} for a slash
	runsBesideUserFile bool      // the user's hooks run there, not in the project
	hasRules           bool      // its "permissions" can be imported
	rulesDir           string    // beside its settings; the .rules files in it can be imported

	// skipped returns notices of hooks in files that an import does not read. It may be nil.
	skipped func(p *profile) []string
	// switches reads the settings by which it turns hooks off.
	switches func(layers []*layer) switches

	// When it passes over them.
	offVariables        []string                      // of the environment; each turns all hooks off
	projectOffVariables []string                      // each turns a project's hooks off
	strictJSON          bool                          // a comment or a trailing comma voids the file
	validate            func(l *layer)                // adds the other errors that void it
	untrusted           func(in *installation) string // returns how to give the consent that is missing, or ""

	// Its calls.
	variables       []string       // prefixes of its own environment variables
	projectVariable string         // names the directory in which it was started
	hereDocument    bool           // Cursor runs its handlers, and may append the payload to the command
	repeatsFailure  bool           // a failure is reported as the tool's end, and then again
	agentIsSession  bool           // its tool calls name no session, and an agent keeps its memory from one to the next
	trapsExit       bool           // the output of a command that fails is masked by a trap: see [turn.setExitTrap]
	batch           *dialect.Event // the last moment to stop before the model is sent a failure
	skillGate       *dialect.Event // comes in place of the usual gate before a command in a skill's text

	holdsAtPrompt bool // the event of a prompt also comes after the batch, and holds needs it
	needsReason   bool // it takes exit 2 for a deny only with text on stderr
	showsResults  bool // it gives the model a command's output whatever a hook says

	// adapt turns the fields of a payload, each JSON, into the usual ones. It may be nil.
	adapt func(e *dialect.Event, fields map[string]string)
	// mcpServer returns the MCP server that has the tool of a call, or "". It is nil if
	// the tool's name says so in the usual way.
	mcpServer func(p *profile, c *call) string
	// holds answers an event that is no call of the hooks, such as the batch, if e is one. It may be nil.
	holds func(s stateDir, e *dialect.Event, stdin string) (a answer, answered bool)
	// guest returns the other agent that sent a payload to one of its handlers, or nil.
	guest func(stdin string) *profile
	// refusal returns why a tool must not run although no gate denies it, or "". Policy names hooks.json.
	refusal func(p *profile, c *call, a answer, policy string) string
	// attended reports whether a person is there, for an agent that would wait for ever on an ask.
	attended func(env []string) bool
	// prompting says what it does with an ask before a tool. It is nil if the agent cannot prompt.
	prompting func(env []string, e *dialect.Event) hooks.Prompting
	// exposure says what it gives the model of a call whatever a hook answers. It may be nil.
	exposure func(t turn) hooks.Exposure
	// exitCode returns that of a command which it reports as a success, or "" if that has none
	// yet. It reports whether the agent tells. It may be nil.
	exitCode func(c *call) (code string, told bool)
	// afterTool returns what else the model must know of a result that has this answer. It may be nil.
	afterTool func(t turn, a answer) []string

	// Its reading of a reply.
	context []hooks.Kind // where feedback reaches the model
	halts   []hooks.Kind // where it takes "continue": false; nil for everywhere
	reply   func(e *dialect.Event, c *call, a answer) Reply
	deny    func(reason string) string // the JSON of a deny before a tool, if stderr would not be shown
}

// duration returns the time that the agent takes a timeout in its settings for.
func (p *profile) duration(amount float64) time.Duration {
	const longest = 1000 * time.Hour
	unit := p.dialect().Unit
	if p.millisecondsFrom > 0 && amount >= p.millisecondsFrom {
		unit = time.Millisecond
	}
	return time.Duration(math.Ceil(max(0, min(amount*float64(unit), float64(longest)))))
}

// repeats reports whether e only says again what another event has said.
func (p *profile) repeats(e *dialect.Event) bool { return p.repeatsFailure && e.On == "failure" }

// guardsOnly reports whether e is for a [Responder] alone: no imported hook stands for it.
func (p *profile) guardsOnly(e *dialect.Event) bool { return e == p.batch || e == p.skillGate }

// caller returns the agent that sent a payload to one of p's handlers.
func (p *profile) caller(stdin string) *profile {
	if p.guest == nil {
		return p
	}
	return cmp.Or(p.guest(stdin), p)
}
