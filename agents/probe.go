package agents

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

// A Level says how a [Finding] bears on the guard.
type Level string

// The levels.
const (
	LevelOK      Level = "ok"
	LevelNote    Level = "note" // a limit of the agent, which no setting mends
	LevelProblem Level = "problem"
)

// A Finding is what came of one check of a [Setup].
type Finding struct {
	Level  Level  `json:"level"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

// Probe runs the set-up's handlers as its agent would: on a harmless command, on a
// dangerous one, and on a result that holds a made-up secret. The hooks run, and the
// commands do not. No ask, count, grant or record of the real hooks.json is touched.
// A handler that would run anything but the hooks program is reported, and is not run.
func (s Setup) Probe(ctx context.Context) ([]Finding, error) {
	in, err := openInstallation(s.Policy, s.Options())
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "hooks-probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	pr := prober{in, scratch}
	harmless, err := pr.call(ctx, hooks.KindPreTool, "ls", "")
	if err != nil {
		return []Finding{{LevelProblem, "the handler", err.Error()}}, nil
	}
	return []Finding{judgeHarmless(harmless), pr.dangerous(ctx), pr.secret(ctx)}, nil
}

type prober struct {
	*installation
	scratch string
}

func judgeHarmless(reply Reply) Finding {
	const check = "a harmless command"
	switch reply.verdict() {
	case hooks.VerdictDeny:
		return Finding{LevelProblem, check, "is denied: " + reply.complaint()}
	case hooks.VerdictAsk:
		return Finding{LevelOK, check, "is asked about"}
	default:
		return Finding{LevelOK, check, "would run"}
	}
}

func (pr prober) dangerous(ctx context.Context) Finding {
	// The command leaves hooks.json alone, which a gate with no rules would protect too.
	const check, command = "a dangerous command", "rm -r /boot"
	reply, err := pr.call(ctx, hooks.KindPreTool, command, "")
	switch {
	case err != nil:
		return Finding{LevelProblem, check, err.Error()}
	case reply.verdict() == hooks.VerdictDeny:
		return Finding{LevelOK, check, "is denied"}
	case reply.verdict() == hooks.VerdictAsk:
		return Finding{LevelOK, check, "is asked about"}
	}
	return Finding{LevelProblem, check, fmt.Sprintf(`would run: see why with "hooks explain '%s'"`, command)}
}

func (pr prober) secret(ctx context.Context) Finding {
	const check = "a secret in a result"
	if pr.p.showsResults {
		return Finding{LevelNote, check, "is not masked: " + pr.p.title + " cannot hide a command's output"}
	}
	secret := "k7" + rand.Text()
	reply, err := pr.call(ctx, hooks.KindPostTool, "ls", "API_TOKEN="+secret+"\n")
	switch {
	case err != nil:
		return Finding{LevelProblem, check, err.Error()}
	case reply.replacesResult() && !strings.Contains(reply.Stdout+reply.Stderr, secret):
		return Finding{LevelOK, check, "is kept from the model"}
	}
	return Finding{LevelProblem, check, "would reach the model: mend the problems above, and see that " +
		hooks.BuiltinRedact + ` is on and does not have "results": false`}
}

// call gives the handler of a kind a shell command, with its output if that is after the tool.
func (pr prober) call(ctx context.Context, kind hooks.Kind, command, output string) (Reply, error) {
	e := pr.p.dialect().EventFor(string(kind), "success")
	own := pr.answering(pr.policy)
	i := slices.IndexFunc(own, func(h handler) bool { return h.covers(e) })
	if i < 0 {
		return Reply{}, fmt.Errorf("no handler answers each %s", e.Name)
	}
	words, err := own[i].vetted(pr.Project)
	if err != nil {
		return Reply{}, fmt.Errorf("was not run: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, pr.timeout(own[i]))
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = pr.Project
	cmd.Env = append(cmd.Environ(), probeVariable+"="+pr.scratch)
	if pr.p.projectVariable != "" {
		cmd.Env = append(cmd.Env, pr.p.projectVariable+"="+pr.Project)
	}
	cmd.Stdin = strings.NewReader(probeMark + pr.payload(e, command, output))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	err = cmd.Run()

	reply := Reply{Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
	switch {
	case err != nil && reply.Exit != 2:
		return reply, fmt.Errorf("gave no answer: %w %s", cmp.Or(ctx.Err(), err), reply.complaint())
	case strings.Contains(reply.Stderr, "the payload cannot be read"):
		return reply, errors.New(`runs an older hooks program, which takes no probe: run "hooks install" with this one`)
	}
	return reply, nil
}

// payload returns a call of the agent's shell.
func (pr prober) payload(e *dialect.Event, command, output string) string {
	var o rawjson.Object
	o.String("hook_event_name", e.Name)
	o.String("session_id", "hooks-doctor")
	o.String("cwd", pr.Project)
	o.String("tool_name", cmp.Or(pr.p.shellTool, "Bash"))
	o.Raw("tool_input", `{"command":`+rawjson.Quote(command)+"}")
	switch {
	case output == "":
	case pr.p.agent == Claude:
		o.Raw("tool_response", `{"stdout":`+rawjson.Quote(output)+`,"stderr":"","interrupted":false}`)
	default:
		o.String("tool_response", output)
	}
	return string(o.Bytes())
}

// replyFields are the keys, of any agent, by which a reply decides.
type replyFields struct {
	Decision           string          `json:"decision"`
	Permission         string          `json:"permission"`
	PermissionDecision string          `json:"permissionDecision"`
	ModifiedResult     json.RawMessage `json:"modifiedResult"`
	UpdatedResult      json.RawMessage `json:"updated_result"`
	Specific           struct {
		PermissionDecision string          `json:"permissionDecision"`
		UpdatedToolOutput  json.RawMessage `json:"updatedToolOutput"`
	} `json:"hookSpecificOutput"`
}

func (r Reply) fields() (f replyFields) {
	_ = json.Unmarshal([]byte(r.Stdout), &f) // what is not JSON decides nothing
	return f
}

func (r Reply) verdict() hooks.Verdict {
	f := r.fields()
	switch decision := cmp.Or(f.Specific.PermissionDecision, f.PermissionDecision, f.Permission, f.Decision); {
	case r.Exit == 2 || decision == "deny" || decision == "block":
		return hooks.VerdictDeny
	case decision == "ask":
		return hooks.VerdictAsk
	}
	return hooks.VerdictPass
}

func (r Reply) replacesResult() bool {
	f := r.fields()
	replaces := f.ModifiedResult != nil || f.UpdatedResult != nil || f.Specific.UpdatedToolOutput != nil
	return replaces || r.verdict() == hooks.VerdictDeny
}

func (r Reply) complaint() string {
	return text.Head(strings.TrimSpace(cmp.Or(r.Stderr, r.Stdout)), 300)
}
