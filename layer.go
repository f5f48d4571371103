package hooks

import (
	"slices"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/secret/sensitive"
	"github.com/hooks/hooks/internal/tool"
)

// A rank is the place of a layer: 0 for what the host has locked, then 1 for the
// highest policy and so on, down to the registry's own.
type rank int

// lockedLayer is the name of rank 0.
const lockedLayer = "host"

// A view is how the hooks of one rank see a call. A lower layer can only add
// to the effects that its rules are tried on.
type view struct {
	owner        string // of its marks and vouchers
	known        *knownSecrets
	masksResults bool // some layer does

	tools          tool.Table
	redactor       *redact.Redactor // for secrets
	recordRedactor *redact.Redactor // for what is stored or shown, where card numbers and national ids go too
}

func (r *Registry) newView(tools tool.Table, redactor *redact.Redactor) view {
	return view{known: &r.known, tools: tools, redactor: redactor, recordRedactor: sensitive.Masking(redactor)}
}

// views returns the view of each rank. An error in the redactor's patterns is
// reported as the problem of the built-in that they were given to.
func (r *Registry) views() []view {
	patterns := slices.Clip(r.secrets)
	redactor := func(id string, o *hookfile.Override) *redact.Redactor {
		var file RedactConfig
		if o != nil {
			_ = o.Config.Decode(&file)
		}
		more, _ := hostConfig[RedactConfig](r, id).compile(file)
		patterns = append(patterns, more...)
		return redact.New(patterns...)
	}
	redactor(BuiltinRedact, nil)
	views := []view{r.newView(r.stack.HostTools(), redactor(BuiltinRedact+"@"+lockedLayer, nil))}
	views[0].owner = lockedLayer
	for i, l := range r.stack {
		views = append(views, r.newView(l.Tools, redactor("", l.Overrides[BuiltinRedact])))
		views[i+1].owner = r.ownerOf(&l)
	}
	return views
}

func (e *entry) view(s *snapshot) *view { return &s.views[e.version.rank] }

// standing returns the rank that it takes to answer the hook's asks.
func (e *entry) standing() rank {
	if e.Required && e.builtin == "" {
		return 0
	}
	return e.version.rank
}

// authority returns the highest rank whose asks the hook can answer.
func (e *entry) authority() rank {
	if sourceOf(e.ID) == SourceHost {
		return 0
	}
	return e.version.rank
}

func (s *snapshot) ownRank() rank { return rank(len(s.views) - 1) }

func (s *snapshot) ownView() *view { return &s.views[s.ownRank()] }

func (s *snapshot) layered() bool { return s.ownRank() > 1 }
