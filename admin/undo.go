package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hooks/hooks"
)

// Registries may share their directory of copies. So the page knows a copy only if
// this registry's audit trail names it.

// A keptCopy is a [hooks.Copy] without its paths, which may be many.
type keptCopy struct {
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
	Files   int       `json:"files"`
}

// copiesOf returns the copies that the lines name, as far as they are still kept.
func (h *handler) copiesOf(lines []hooks.AuditEntry) ([]keptCopy, error) {
	named := map[string]bool{}
	for _, line := range lines {
		if line.Copy != "" {
			named[line.Copy] = true
		}
	}
	kept := []keptCopy{}
	if len(named) == 0 {
		return kept, nil
	}
	for c, err := range h.registry.Copies(hooks.CopyFilter{}) {
		if err != nil {
			return kept, err
		}
		if named[c.ID] {
			kept = append(kept, keptCopy{ID: c.ID, Expires: c.Expires, Files: len(c.Paths)})
		}
	}
	return kept, nil
}

// A copyRef names a copy, and the session whose timeline has it.
type copyRef struct {
	Session string `json:"session"`
	Copy    string `json:"copy"`
}

func (h *handler) checkCopy(ctx context.Context, ref copyRef) error {
	if ref.Copy == "" {
		return badRequest(`give the "session", and the id of one of its copies as "copy"`)
	}
	f := hooks.AuditFilter{SessionID: ref.Session, Types: []hooks.AuditType{hooks.AuditCall, hooks.AuditUndo}}
	for line, err := range h.registry.AuditContext(ctx, f) {
		if err != nil || line.Copy == ref.Copy {
			return err
		}
	}
	return fmt.Errorf("%w in that session", hooks.ErrNoCopy)
}

func (h *handler) previewUndo(r *request) (hooks.UndoReport, error) {
	body, err := decode[copyRef](r)
	if err != nil {
		return hooks.UndoReport{}, err
	}
	if err := h.checkCopy(r.Context(), body); err != nil {
		return hooks.UndoReport{}, err
	}
	request := hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: body.Copy}, DryRun: true}
	report, err := h.registry.Undo(r.Context(), request)
	h.maskPaths(&report)
	return report, err
}

// maskPaths masks a secret in the name of a file, as the audit trail does. A copy has the names as they are.
func (h *handler) maskPaths(report *hooks.UndoReport) {
	for _, c := range []*hooks.Copy{&report.Copy, report.Replaced} {
		if c == nil {
			continue
		}
		c.Project = h.registry.Redact(c.Project)
		for i, path := range c.Paths {
			c.Paths[i] = h.registry.Redact(path)
		}
	}
	for i, change := range report.Changes {
		report.Changes[i].Path = h.registry.Redact(change.Path)
	}
}

type undoRequest struct {
	copyRef
	Fingerprint string `json:"fingerprint"`
}

func (h *handler) undo(r *request) (hooks.UndoReport, error) {
	body, err := decode[undoRequest](r)
	if err != nil {
		return hooks.UndoReport{}, err
	}
	if body.Fingerprint == "" {
		return hooks.UndoReport{}, badRequest(`give the "fingerprint" that api/preview gave`)
	}
	if err := h.checkCopy(r.Context(), body.copyRef); err != nil {
		return hooks.UndoReport{}, err
	}
	// A tab that is closed must not leave the files half restored.
	report, err := h.registry.Undo(context.WithoutCancel(r.Context()), hooks.UndoRequest{
		CopyFilter:  hooks.CopyFilter{ID: body.Copy},
		Fingerprint: body.Fingerprint,
		By:          r.user.Name,
	})
	switch {
	case errors.Is(err, hooks.ErrFilesChanged):
		err = fmt.Errorf("%w, so nothing was undone: look at it again", err)
	case err != nil && len(report.Changes) > 0:
		err = fmt.Errorf("only %d paths were brought back: %w", len(report.Changes), err)
	}
	h.maskPaths(&report)
	return report, err
}
