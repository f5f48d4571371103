// Package kind is the table of the moments at which hooks run.
package kind

import (
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// A Class says what the hooks of a kind can do to its action.
type Class string

// The classes.
const (
	Gate     Class = "gate"     // a deny blocks, and so does a missing verdict
	Veto     Class = "veto"     // only a deny blocks
	Observer Class = "observer" // nothing blocks
)

// A Kind is one row of [All]. Kinds are compared by pointer.
type Kind struct {
	Index    int // in All
	Name     string
	Formerly string // an older name that reads as this kind
	Class    Class

	TakesTool bool // its event may carry a tool call
	NeedsTool bool // it must
	HasResult bool // to block it withholds what a tool or a model gave
	Stops     bool // to block it keeps the agent working
	EndsRun   bool // a host may want a failure on it to end the chain
}

// All holds every kind, in the order in which hooks are listed.
var All = [...]Kind{
	{Index: 0, Name: "pre_tool", Class: Gate, TakesTool: true, NeedsTool: true},
	{Index: 1, Name: "permission_request", Class: Veto, TakesTool: true},
	{Index: 2, Name: "post_tool", Class: Observer, TakesTool: true, NeedsTool: true, HasResult: true},
	{Index: 3, Name: "pre_run", Class: Gate},
	{Index: 4, Name: "post_run", Class: Observer, EndsRun: true},
	{Index: 5, Name: "pre_model", Class: Gate},
	{Index: 6, Name: "post_model", Class: Observer, HasResult: true},
	{Index: 7, Name: "pre_workflow", Class: Gate},
	{Index: 8, Name: "post_workflow", Class: Observer, EndsRun: true, Formerly: "workflow"},
	{Index: 9, Name: "pre_upload", Class: Gate},
	{Index: 10, Name: "post_upload", Class: Observer},
	{Index: 11, Name: "pre_index", Class: Gate},
	{Index: 12, Name: "post_index", Class: Observer, Formerly: "pipeline"},
	{Index: 13, Name: "user_prompt", Class: Veto},
	{Index: 14, Name: "compact", Class: Veto},
	{Index: 15, Name: "stop", Class: Veto, Stops: true},
	{Index: 16, Name: "subagent_stop", Class: Veto, Stops: true},
	{Index: 17, Name: "agent", Class: Observer},
	{Index: 18, Name: "session_start", Class: Observer},
	{Index: 19, Name: "session_end", Class: Observer},
	{Index: 20, Name: "notification", Class: Observer},
}

// The kinds of a tool call.
var (
	PreTool           = &All[0]
	PermissionRequest = &All[1]
	PostTool          = &All[2]
)

// UserPrompt is the kind whose text vouches for targets.
var UserPrompt = &All[13]

// Names lists the name of every kind.
func Names[S ~string]() []S {
	names := make([]S, len(All))
	for i := range All {
		names[i] = S(All[i].Name)
	}
	return names
}

// Parse returns the kind of that name. Case, outer spaces and - for _ are forgiven.
func Parse[S ~string](name S) (*Kind, error) {
	plain := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(name))), "-", "_")
	for i := range All {
		if All[i].Name == plain || All[i].Formerly == plain && plain != "" {
			return &All[i], nil
		}
	}
	return nil, fmt.Errorf("unknown kind %q%s", name, text.Suggest(plain, Names[string]()))
}
