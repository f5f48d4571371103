package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
)

// An agent with two handlers for one event asks twice about one call, and the
// hooks are to run once. But the model chooses a call's id, and may use it again.
// So an answer is shared only until the next event under that id, such as the
// call's end, and only as often as the agent has further handlers.

const (
	duplicateWait   = 2 * time.Second  // for the process that is deciding
	blindAnswerLife = 10 * time.Second // of an answer, where the handlers cannot be counted
)

// A question is one event of one tool call. The zero value has no duplicates.
type question struct {
	call     string     // the same for all events under one id
	key      string     // the same for a duplicate
	handlers func() int // how many the agent's settings have for the event
}

func (rs Responder) question(p *profile, e *dialect.Event, c *call, r *hooks.Registry) question {
	if c.tool.ID == "" || rs.Path == "" {
		return question{}
	}
	policy, err := safefile.Read(rs.Path, safefile.MaxSize)
	if err != nil {
		return question{}
	}
	// The kind and the end stand for the event: Letta reports a failure as two.
	end := "result " + c.result
	if c.toolErr != nil {
		end = "error " + c.toolErr.Error()
	}
	t := c.tool
	args := rawjson.AppendCompact(nil, string(t.Args))
	parts := []string{string(c.kind), end, t.AgentID, t.Name, string(args), t.Dir, t.Project, string(policy)}
	// A program with runners of its own must not take another's word, nor one with
	// other layers or another trust.
	for _, h := range r.List(c.kind) {
		parts = append(parts, fmt.Sprint(h.ID, h.Executable, h.Disabled, h.Problem))
	}
	return question{
		call:     digest.Of(string(p.agent), t.SessionID, t.ID),
		key:      digest.Of(parts...),
		handlers: func() int { return p.countHandlers(e, cmp.Or(t.Project, t.Dir), rs.Path) },
	}
}

// countHandlers returns how many handlers in the agent's settings ask the
// hooks.json at policy about each call of e.
func (p *profile) countHandlers(e *dialect.Event, project, policy string) (n int) {
	policy, err := filepath.Abs(policy)
	if err != nil {
		return 0
	}
	for _, path := range p.layers(project) {
		for _, h := range p.loadOrEmpty(path).answering(policy) {
			if h.covers(e) || p.repeats(e) && h.event.Kind == e.Kind {
				n++
			}
		}
	}
	return n
}

// A decision is an answer, with what says whether a duplicate may have it.
type decision struct {
	Answer answer `json:"answer"`
	Key    string `json:"key"`
	Given  int    `json:"given"` // to so many handlers
	// Stateful is set if a person or a built-in had a part in it, which may have
	// spent a grant or counted the call.
	Stateful bool `json:"stateful"`

	whole bool // no verdict is missing
	clean bool // a result has been through the hooks, and none has hidden anything
}

func newDecision(a answer, out hooks.Outcome) decision {
	lacksVerdict := func(res hooks.Result) bool {
		return res.Verdict == hooks.VerdictNone &&
			(res.Status == hooks.StatusError || res.Status == hooks.StatusBlocked)
	}
	mayKeepState := func(res hooks.Result) bool {
		return res.Verdict == hooks.VerdictAsk || strings.HasPrefix(res.HookID, "builtin:")
	}
	return decision{
		Answer:   a,
		Stateful: slices.ContainsFunc(out.Results, mayKeepState),
		whole:    !slices.ContainsFunc(out.Results, lacksVerdict),
	}
}

// once calls decide, unless another process has the answer or soon will.
func (s stateDir) once(ctx context.Context, q question, decide func(context.Context) (decision, error),
) (answer, error) {
	file := s.lockCall(ctx, q.call)
	if file == nil {
		d, err := decide(ctx)
		return d.Answer, err
	}
	defer file.close()
	if a, ok := file.share(q); ok {
		return a, nil
	}

	// Whatever comes of this event, the one before it is over.
	cleared := file.clear()
	d, err := decide(hooks.ContextWithYield(ctx, file.markWaiting))
	if cleared && err == nil && d.whole && !d.Answer.kept {
		d.Key, d.Given = q.key, 1
		file.save(d) // if that fails, a duplicate runs the hooks again
	}
	s.sweep()
	return d.Answer, err
}

// A callFile holds the decision on the latest event under one id, and is locked.
type callFile struct {
	file *os.File
	lock *flock.Flock // which the system frees if the process dies

	waits bool
}

// waitingSuffix ends the name of the file which says that the owner of a call waits for a person.
const waitingSuffix = ".waiting"

func (f *callFile) markWaiting() (resume func()) {
	f.waits = os.WriteFile(f.lock.Path()+waitingSuffix, nil, 0o600) == nil
	return func() {} // the file stays until the answer is saved
}

// callFileStart skips the first byte of a locked file, which Windows keeps from every other handle.
const callFileStart = 1

// lockCall returns nil if the file cannot be had in time.
func (s stateDir) lockCall(ctx context.Context, call string) *callFile {
	if call == "" || !s.usable() {
		return nil
	}
	lock := flock.New(s.file(call))
	owner, _ := lock.TryLock()
	// If both waited for a person, an answer for once would let only one of them agree.
	for isPatient := true; !owner && isPatient; {
		wait, cancel := context.WithTimeout(ctx, duplicateWait)
		owner, _ = lock.TryLockContext(wait, 5*time.Millisecond)
		isPatient = wait.Err() != nil && ctx.Err() == nil && younger(lock.Path()+waitingSuffix, noteLife)
		cancel()
	}
	if owner {
		if file, err := os.OpenFile(lock.Path(), os.O_RDWR, 0); err == nil {
			return &callFile{file: file, lock: lock}
		}
	}
	_ = lock.Close()
	return nil
}

func (f *callFile) close() {
	_ = f.file.Close()
	_ = f.lock.Close()
	if f.waits {
		_ = os.Remove(f.lock.Path() + waitingSuffix) // or else a sweep does
	}
}

func (f *callFile) clear() bool { return f.file.Truncate(callFileStart) == nil }

func (f *callFile) save(d decision) bool {
	_, err := f.file.WriteAt(encode(d), callFileStart)
	return err == nil
}

// share returns the saved answer, if q is a duplicate.
func (f *callFile) share(q question) (a answer, ok bool) {
	var d decision
	data, _ := io.ReadAll(io.NewSectionReader(f.file, callFileStart, maxPayload))
	if json.Unmarshal(data, &d) != nil || d.Key != q.key || d.Answer.Verdict == hooks.VerdictNone {
		return answer{}, false
	}
	handlers := q.handlers()
	if handlers == 0 { // they are in a file that the agent was given, or the caller is no agent
		return d.Answer, !d.Stateful && younger(f.file.Name(), blindAnswerLife)
	}
	d.Given++
	return d.Answer, d.Given <= handlers && younger(f.file.Name(), answerLife) && f.save(d)
}
