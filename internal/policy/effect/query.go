package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/policy/sql"
)

// query adds the statements that text gives a database.
func (r *reader) query(text string) {
	if r.by != nil && strings.TrimSpace(text) == shell.Unknown {
		r.outer.client = r.by
	}
	for _, statement := range r.statements(text) {
		r.addStatement(statement)
	}
}

// statements reads text in the dialect of the client or the tool that is given it.
// Each statement has its offset in text.
func (r *reader) statements(text string) []sql.Statement {
	dialect := r.toolDialect
	if r.by != nil {
		dialect = sql.DialectOf(r.by.Program)
	}
	all, whole := sql.Statements(text, dialect)
	if !whole {
		r.doubt("its SQL has too many strings inside one another")
	}
	return all
}

func (r *reader) addStatement(s sql.Statement) {
	if s.Text != "" {
		r.add(Effect{Kind: Query, Target: s.Text})
	}
	if s.Shell != "" {
		r.launch.Scripts = append(r.launch.Scripts, s.Shell)
		r.launch.Hidden = true
	}
	if s.File != "" && r.by != nil {
		r.include(s.File)
	}
}

// queryInCode adds the statements that code gives a database's driver as one literal. In a
// file only DROP and TRUNCATE count, since any server has handlers that delete rows.
func (r *reader) queryInCode(s *snippet, pieces []string) {
	if len(pieces) != 1 {
		return
	}
	verb, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(pieces[0])), " ")
	counts := listed(verb, "drop truncate") || !r.inFile() && listed(verb, "select insert update delete alter create")
	if counts && !s.usesMemory() {
		r.query(pieces[0])
	}
}

// usesMemory reports whether the code opens a database that ends with it.
func (s *snippet) usesMemory() bool {
	if s.inMemory == nil {
		namesMemory := func(t token) bool { return strings.HasSuffix(t.text, ":memory:") }
		s.inMemory = new(slices.ContainsFunc(s.tokens, namesMemory))
	}
	return *s.inMemory
}
