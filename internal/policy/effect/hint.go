package effect

import (
	"github.com/hooks/hooks/internal/policy/sql"
	"github.com/hooks/hooks/internal/tool"
)

// addHints adds what the names in a call suggest, once its row t and its declarations have had their say.
func (in *Input) addHints(c Call, t *tool.Tool) {
	in.hints = t.Hints(c.Source, c.Tool, c.Args)
	if c.Destructive && !t.HasKnownEffects(c.Args) {
		in.hints.Destroyed = append(in.hints.Destroyed, tool.UnknownKind)
	}
	if in.Queries != nil || in.hints.Queries != nil {
		in.dialect = sql.DialectOf(tool.Words(c.Source, c.Tool)...)
	}
}

// addOnServers adds what the tool itself does to a database or another server.
func (r *reader) addOnServers(in *Input) {
	r.toolDialect = in.dialect
	declared := map[string]bool{}
	for _, text := range in.Queries {
		declared[text] = true
		r.query(text)
	}
	sure := len(r.Effects)
	for _, text := range in.hints.Queries {
		if !declared[text] {
			r.query(text)
		}
	}
	for _, kind := range in.hints.Destroyed {
		r.add(Effect{Kind: Destroy, Target: kind})
	}
	for i := sure; i < len(r.Effects); i++ {
		r.Effects[i].Guessed = true
	}
}
