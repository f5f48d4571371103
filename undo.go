package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/state/copies"
)

// A Copy holds files as they were before a call deleted or overwrote them. See [UndoConfig].
type Copy struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires"`

	// CallID is as in the audit trail. If [Registry.Undo] has kept the copy, it is the
	// copy's own id, and Undoes is that of the copy which was restored.
	CallID    string `json:"call_id"`
	Undoes    string `json:"undoes,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Command   string `json:"command,omitempty"` // that endangered the first file, with secrets masked

	// Project is an absolute path. Paths start there, have forward slashes and are sorted.
	// They are those of the files and links that git could not bring back.
	Project string   `json:"project"`
	Paths   []string `json:"paths"`
	Bytes   int64    `json:"bytes"`
}

func copyOf(r *copies.Record) Copy {
	c := Copy{
		ID:        r.ID,
		Time:      r.Time,
		Expires:   r.Expires(),
		CallID:    cmp.Or(r.CallID, r.ID),
		Undoes:    r.Undoes,
		SessionID: r.SessionID,
		Tool:      r.Tool,
		Command:   r.Command,
		Project:   string(r.Project),
		Paths:     []string{},
	}
	for _, e := range r.Entries {
		if e.Copied() {
			c.Paths = append(c.Paths, string(e.Path))
			c.Bytes += e.Size
		}
	}
	return c
}

// Notice returns what the model is told of the copy of a call that deletes.
func (c Copy) Notice() string {
	files := "1 file"
	if len(c.Paths) != 1 {
		files = fmt.Sprintf("%d files", len(c.Paths))
	}
	return "A copy was kept of the uncommitted work that this call deletes (" + files + "). " +
		"If it is needed again, a person can bring it back with `hooks undo " + c.ID + "`."
}

// A CopyFilter selects copies. The zero value selects all, of every project.
type CopyFilter struct {
	// ID is that of a copy or of its call.
	ID        string
	SessionID string
	// Dir selects the copies of the project around this directory.
	Dir string
}

// Copies yields the copies in the registry's directory for them, newest first. They
// include those of other processes and policies. A call that took only committed files
// has a copy without Paths, which is yielded only for its ID. An error ends it.
func (r *Registry) Copies(f CopyFilter) iter.Seq2[Copy, error] {
	return func(yield func(Copy, error) bool) {
		for record, err := range r.copyRecords(f) {
			if err != nil {
				yield(Copy{}, err)
				return
			}
			if (record.HasCopy() || f.ID != "") && !yield(copyOf(record), nil) {
				return
			}
		}
	}
}

func (r *Registry) copyRecords(f CopyFilter) iter.Seq2[*copies.Record, error] {
	return func(yield func(*copies.Record, error) bool) {
		if err := r.load().closed; err != nil {
			yield(nil, err)
			return
		}
		inProject := projectAround(f.Dir)
		for record, err := range r.copyStore().Records() {
			selected := err != nil || (f.ID == "" || f.ID == record.ID || f.ID == record.CallID) &&
				(f.SessionID == "" || f.SessionID == record.SessionID) && inProject(string(record.Project))
			if selected && !yield(record, err) {
				return
			}
		}
	}
}

// projectAround returns the test for the projects that a directory belongs to. In a
// repository those are all that lie in it, as an agent may have been started anywhere there.
// A worktree or a repository inside it is a project of its own.
func projectAround(dir string) func(project string) bool {
	if dir == "" {
		return func(string) bool { return true }
	}
	dir = Scope{Dir: dir}.workDir()
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	top := effect.Project(dir)
	_, err := os.Lstat(filepath.Join(top, ".git"))
	inRepository := err == nil
	return func(project string) bool {
		if inRepository {
			_, ok := copies.Below(top, project)
			return ok && effect.Project(project) == top
		}
		_, ok := copies.Below(project, dir)
		return ok
	}
}

// An UndoRequest says what [Registry.Undo] is to bring back.
type UndoRequest struct {
	// The latest copy is taken that the filter selects and that has the Paths. One that an
	// undo has kept is taken only by its ID, so to undo twice is to undo once. Without
	// [WithCopyDir] the filter must not be zero, since all the user's agents share the default.
	CopyFilter
	// Paths limits it to these files and directories. They are absolute, or start at the
	// copy's project.
	Paths []string
	// DryRun only reports what would change.
	DryRun bool
	// Fingerprint, if set, is that of a dry run's report. If the undo would now change or
	// overwrite anything else, it changes nothing and fails with [ErrFilesChanged].
	Fingerprint string
	// By is who undoes it, for the audit trail.
	By string
}

// An UndoReport is what [Registry.Undo] has done, or would do.
type UndoReport struct {
	Copy    Copy         `json:"copy"`
	Changes []UndoChange `json:"changes"` // none if all is as it was
	// Replaced holds what the changes have overwritten, if they have. To undo it takes them back.
	Replaced *Copy `json:"replaced,omitempty"`
	// Fingerprint is set by a dry run. It stands for the changes, and for what they would overwrite.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// An UndoChange is a file, a link or a directory that is brought back.
type UndoChange struct {
	Path string `json:"path"` // as in [Copy.Paths]; that of a directory ends in a slash
	// Overwrites is set if something else is in its place now.
	Overwrites bool `json:"overwrites"`
}

// Undo brings back the files of one call with their modes and links, including those that
// were as committed. It first keeps a copy of what it overwrites. It removes no file that is
// not in the way, and changes nothing outside the project, or in git's index. If there is
// an audit trail, an undo that changes something leaves a line in it.
//
// If there is no such copy, the error is [ErrNoCopy]. With another, the report holds the
// changes that were made all the same.
func (r *Registry) Undo(ctx context.Context, req UndoRequest) (UndoReport, error) {
	if r.copyDir == "" && req.CopyFilter == (CopyFilter{}) && !slices.ContainsFunc(req.Paths, filepath.IsAbs) {
		return UndoReport{}, errors.New("the latest copy may be of any project: set ID, SessionID or Dir")
	}
	record, paths, err := r.findCopy(req)
	if err != nil {
		return UndoReport{}, err
	}
	var steps []copies.Step
	var replaced *copies.Record
	var fingerprint string
	if req.DryRun {
		steps, err = record.Plan(paths)
		if err == nil {
			fingerprint, err = record.Fingerprint(steps)
		}
	} else {
		steps, replaced, err = r.copyStore().Restore(ctx, record, paths, req.Fingerprint)
	}

	report := UndoReport{Copy: copyOf(record), Changes: []UndoChange{}, Fingerprint: fingerprint}
	for _, step := range steps {
		change := UndoChange{Path: string(step.Path), Overwrites: step.Replaces != ""}
		if step.Mode.IsDir() {
			change.Path += "/"
		}
		report.Changes = append(report.Changes, change)
	}
	if replaced != nil {
		report.Replaced = new(copyOf(replaced))
	}
	if !req.DryRun && len(report.Changes) > 0 {
		r.auditUndo(ctx, &report, req.By)
	}
	return report, err
}

func (r *Registry) auditUndo(ctx context.Context, report *UndoReport, by string) {
	s := r.load()
	if s.audit == nil {
		return
	}
	e := AuditEntry{
		Type:   AuditUndo,
		Caller: Caller{SessionID: report.Copy.SessionID, Project: s.label(report.Copy.Project)},
		By:     s.label(by),
		Undone: report.Copy.ID,
		Reason: s.label(report.Copy.Command),
	}
	if report.Replaced != nil {
		e.Copy = report.Replaced.ID
	}
	r.auditDone(ctx, s, e)
}

// ErrNoCopy reports that no copy fits an [UndoRequest].
var ErrNoCopy = errors.New("there is no such copy")

// ErrFilesChanged reports that an [UndoRequest.Fingerprint] no longer holds.
var ErrFilesChanged = copies.ErrChanged

// findCopy also returns the request's paths as the copy has them.
func (r *Registry) findCopy(req UndoRequest) (*copies.Record, []string, error) {
	for record, err := range r.copyRecords(req.CopyFilter) {
		if err != nil {
			return nil, nil, err
		}
		if record.Undoes != "" && req.ID == "" {
			continue
		}
		paths := make([]string, len(req.Paths))
		for i, path := range req.Paths {
			paths[i] = filepath.ToSlash(path)
			if filepath.IsAbs(path) {
				paths[i], _ = copies.Below(string(record.Project), path) // one outside is in no copy
			}
		}
		if !slices.ContainsFunc(paths, func(path string) bool { return path == "" || !record.Has(path) }) {
			return record, paths, nil
		}
	}
	return nil, nil, ErrNoCopy
}
