package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/copies"
	"github.com/hooks/hooks/internal/text"
)

// This file is the part of copies in a call. Judging finds whether one can be kept, and
// the commit keeps it.

// An UndoConfig says how the files that a call deletes or overwrites are copied first,
// for [Registry.Undo]. They are wherever the pack "files" is on, by the config of the
// highest gate that keeps copies. A zero field has its default.
type UndoConfig struct {
	// Enabled switches copies off if it points to false.
	Enabled *bool `json:"enabled,omitempty"`
	// MaxBytes and MaxFiles bound the copy of one call, which is asked about past
	// them. They are 256 MiB and 20,000.
	MaxBytes int64 `json:"max_bytes,omitempty"`
	MaxFiles int   `json:"max_files,omitempty"`
	// Expire is the age at which a copy goes, such as "12h". It is "14d".
	Expire string `json:"expire,omitempty"`
	// TotalBytes is the size of all copies past which the oldest go. It is 2 GiB.
	TotalBytes int64 `json:"total_bytes,omitempty"`
}

// WithCopyDir sets the directory that holds the copies of [UndoConfig] and nothing else.
// Only the user can read them, and calls that touch it are denied. The default is in the
// user's state directory, so give each tenant of a service one of its own.
func WithCopyDir(dir string) Option {
	return func(s *settings) {
		abs, err := filepath.Abs(dir)
		s.require(dir != "" && err == nil, "WithCopyDir: the directory is empty, or cannot be made absolute")
		s.copyDir = abs
	}
}

func (r *Registry) copyStore() copies.Store {
	store := copies.Store{Dir: r.copyDir, Now: r.now}
	if dir, err := copies.StateDir(); err == nil { // the store reports that it has none
		store.Dir = cmp.Or(store.Dir, filepath.Join(dir, "copies"))
	}
	return store
}

// copyDirs returns where this registry keeps copies, and where the user's others may.
func (r *Registry) copyDirs() (dirs []string) {
	for _, find := range []func() (string, error){copies.StateDir, copies.PlainStateDir} {
		if dir, err := find(); err == nil {
			dirs = append(dirs, dir)
		}
	}
	if r.copyDir != "" {
		dirs = append(dirs, r.copyDir)
	}
	return slices.Compact(dirs)
}

// A copier keeps the copies of one gate.
type copier struct {
	store  copies.Store
	limits copies.Limits
}

// newCopier returns nil for a gate that keeps no copies.
func (r *Registry) newCopier(p *policy.Policy, host, file UndoConfig) (*copier, error) {
	limits := copies.Limits{
		Bytes:      cmp.Or(file.MaxBytes, host.MaxBytes, copies.Defaults.Bytes),
		Files:      cmp.Or(file.MaxFiles, host.MaxFiles, copies.Defaults.Files),
		Age:        copies.Defaults.Age,
		TotalBytes: cmp.Or(file.TotalBytes, host.TotalBytes, copies.Defaults.TotalBytes),
	}
	if expire := cmp.Or(file.Expire, host.Expire); expire != "" {
		var err error
		if limits.Age, err = text.ParseDuration(expire); err != nil {
			return nil, fmt.Errorf("undo.expire: %w", err)
		}
	}
	if limits.Bytes < 0 || limits.Files < 0 || limits.TotalBytes < 0 {
		return nil, errors.New(`the bounds in "undo" must be positive`)
	}
	limits.Bytes = min(limits.Bytes, limits.TotalBytes)
	if !*cmp.Or(file.Enabled, host.Enabled, new(true)) || !p.GuardsFiles() {
		return nil, nil
	}
	return &copier{store: r.copyStore(), limits: limits}, nil
}

// findCopier returns the gate that keeps the copies, or nil.
func findCopier(gates []*entry) *entry {
	if i := slices.IndexFunc(gates, func(e *entry) bool { return e.copier != nil }); i >= 0 {
		return gates[i]
	}
	return nil
}

// noCopy is the identity of the ask about a call whose files cannot be copied.
const noCopy = "undo/no-copy"

func noCopyGround(err error, mask func(string) string) policy.Ground {
	const advice = "Delete or overwrite less at once, commit the files first, or let the user decide."
	cause := text.Printable(text.Ends(mask(err.Error()), maxDetail))
	return policy.Ground{
		Rule:     noCopy,
		Identity: noCopy,
		Reason:   "no copy can be kept of the files that the call deletes or overwrites (" + cause + "). " + advice,
		Advice:   advice,
	}
}

// judge adds an ask to v if it is plain already that no copy can be kept. It writes
// nothing, and reports whether the call endangers any file.
func (k *copier) judge(call policy.Call, v *policy.Judgement) (endangers bool) {
	danger, err := policy.Endangered(call)
	if err == nil && danger.Targets == nil {
		return false
	}
	if err == nil {
		err = k.store.Check(call.Context, danger.Project, danger.Targets, k.limits)
	}
	if err != nil {
		v.AskToo(noCopyGround(err, call.Mask))
	}
	return true
}

// A callCopy is how far the copy of a call has come.
type callCopy struct {
	record *copies.Record
	// committed stands in its place if git has all the files. It makes this the latest call for an undo.
	committed *copies.Record
	deletes   bool
	failure   error // why it cannot be kept
	// earlier is the answer for once that the call had before it was asked about for that.
	earlier approval.Rows[KeptAsk]
}

var errNoCopy = errors.New("nobody has agreed to the call without a copy")

// commitCopy keeps the files that the call endangers. It looks at the disk anew, since
// an approval may have taken a while. With an error it names the gate.
func (d *dispatch) commitCopy() (hookID string, err error) {
	gate := d.snap.copier
	if gate == nil || d.kind != kind.PreTool || !d.c.endangers && d.asks == nil {
		return "", nil
	}
	defer d.clock.Skip()
	err = d.keepCopy(gate)
	agreed := slices.ContainsFunc(d.asks, func(a ask) bool { return a.Identity == noCopy })
	switch {
	case d.ctx.Err() != nil:
		return gate.ID, fmt.Errorf("the call's files were not copied in time: %w", context.Cause(d.ctx))
	case err != nil && !agreed:
		d.copy.failure, d.copy.earlier = err, d.grant
		return gate.ID, errNoCopy
	case d.copy.earlier != nil && d.block == nil:
		_, _ = d.copy.earlier.Take(d.ctx) // the later answer covers all that it did
	}
	return "", nil
}

func (d *dispatch) keepCopy(gate *entry) error {
	call := d.c.ruleCall(d.ctx, gate.view(d.snap).tools)
	call.Memo = nil
	danger, err := policy.Endangered(call)
	if err != nil || danger.Targets == nil {
		return err
	}
	store, limits := gate.copier.store, gate.copier.limits
	survey, err := store.Survey(d.ctx, danger.Project, danger.Targets, limits)
	if err != nil {
		return err
	}
	record, err := store.Keep(d.ctx, survey, d.copiedCall(gate, danger.Command), limits)
	switch {
	case err != nil && survey.NeedsCopy():
		return err
	case record != nil && record.HasCopy():
		d.copy.record, d.copy.deletes = record, danger.Deletes
	default:
		d.copy.committed = record
	}
	return nil
}

// copiedCall describes the call for the list of copies. Its ids are those of the audit trail.
func (d *dispatch) copiedCall(gate *entry, command string) copies.Call {
	v := cmp.Or(d.snap.auditor, gate.view(d.snap))
	w := auditWriter{d, v.lazyMasker(d.scope, d.args)}
	return copies.Call{
		CallID:    w.callID(),
		SessionID: w.id(d.scope.SessionID),
		Tool:      w.id(d.c.tool.name),
		Command:   text.Ends(w.mask().String(command), maxDetail),
	}
}

// askWithoutCopy turns a copy that has failed into an ask of its gate.
func (d *dispatch) askWithoutCopy() {
	gate := d.snap.copier
	ground := noCopyGround(d.copy.failure, gate.view(d.snap).lazyMask(d.scope, d.args))
	d.c.decide(VerdictAsk, ground.Reason)
	d.c.answer.rule = ground.Rule
	d.c.answer.grounds = []policy.Ground{ground}
	start, took := d.clock.Lap()
	d.take(gate, d.args, nil, start, took)
}

// forgetCopy takes back the copy of a call that is stopped after all.
func (d *dispatch) forgetCopy() {
	if record := cmp.Or(d.copy.record, d.copy.committed); record != nil {
		_ = d.r.copyStore().Forget(record) // it would only be one too many in the list
	}
	d.copy.record, d.copy.committed = nil, nil
}

// reportCopy puts the copy in the outcome and, if the call deletes, tells the model of it.
func (d *dispatch) reportCopy() {
	if d.copy.record == nil {
		return
	}
	d.out.Copy = new(copyOf(d.copy.record))
	if d.copy.deletes {
		d.out.Feedback = append(d.out.Feedback, d.out.Copy.Notice())
	}
}
