package hooks

import (
	"github.com/hooks/hooks/internal/kind"
)

// A Kind is a moment in an agent's life at which hooks run.
type Kind string

// Gates: a deny blocks the action, and so does a hook that delivers no verdict.
const (
	KindPreRun      Kind = "pre_run"
	KindPreTool     Kind = "pre_tool"
	KindPreModel    Kind = "pre_model"
	KindPreWorkflow Kind = "pre_workflow"
	KindPreUpload   Kind = "pre_upload"
	KindPreIndex    Kind = "pre_index"
)

// Vetoes: a deny blocks the action, and a failure is only recorded. To block
// a stop means "keep working".
const (
	KindUserPrompt        Kind = "user_prompt"
	KindPermissionRequest Kind = "permission_request"
	KindCompact           Kind = "compact"
	KindStop              Kind = "stop"
	KindSubagentStop      Kind = "subagent_stop"
)

// Observers: a deny becomes feedback, and a failure is only recorded.
const (
	KindPostRun      Kind = "post_run"
	KindPostTool     Kind = "post_tool"
	KindPostModel    Kind = "post_model"
	KindPostWorkflow Kind = "post_workflow"
	KindPostUpload   Kind = "post_upload"
	KindPostIndex    Kind = "post_index"
	KindAgent        Kind = "agent"
	KindSessionStart Kind = "session_start"
	KindSessionEnd   Kind = "session_end"
	KindNotification Kind = "notification"
)

// A Class says what the hooks of a [Kind] can do to its action.
type Class string

// The classes.
const (
	ClassGate     Class = "gate"     // a deny blocks, and so does a missing verdict
	ClassVeto     Class = "veto"     // only a deny blocks
	ClassObserver Class = "observer" // nothing blocks; a deny becomes feedback
)

// Kinds lists every kind.
func Kinds() []Kind { return kind.Names[Kind]() }

// ParseKind returns the kind that s names. Here and wherever else a kind is
// given, case, outer spaces and - for _ are forgiven, "workflow" is
// [KindPostWorkflow] and "pipeline" is [KindPostIndex].
func ParseKind(s string) (Kind, error) {
	k, err := kind.Parse(s)
	if err != nil {
		return "", err
	}
	return Kind(k.Name), nil
}

// Class returns the class of k, or "" if k is no kind.
func (k Kind) Class() Class {
	known, err := kind.Parse(k)
	if err != nil {
		return ""
	}
	return Class(known.Class)
}
