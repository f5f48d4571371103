package agents

import (
	"encoding/json"
	"fmt"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/text"
)

// invalid returns why the agent ignores the whole settings file, or "". It does
// so in silence.
func (in *installation) invalid() string {
	l, err := in.p.parse(in.path, in.data)
	if err != nil || l.doc.Root == nil {
		return ""
	}
	l.errs = nil // an agent forgives more than an import does
	if data, _ := text.Decode(in.data); in.p.strictJSON && !json.Valid(data) {
		l.addError(fmt.Errorf("%s: it has a comment or a trailing comma", l.path))
	}
	if in.p.validate != nil {
		in.p.validate(l)
	}
	if l.errs == nil {
		return ""
	}
	return fmt.Sprintf("%s ignores the whole file, hooks included, until this is fixed: %v", in.p.title, l.errs[0])
}

// validateHandlers adds the errors in the groups of the events that count.
func (l *layer) validateHandlers(counts func(hooks.Kind) bool) {
	l.handlers = nil
	if events := l.doc.Root.Get("hooks"); events.IsObject() {
		for _, groups := range events.Items {
			if e := l.p.dialect().Event(groups.Key); e != nil && counts(hooks.Kind(e.Kind)) {
				l.readGroups(e, groups)
			}
		}
	}
	im := importer{p: l.p}
	for _, h := range l.handlers {
		_, _ = im.hook(l, h) // what cannot run here may well run there
	}
}
