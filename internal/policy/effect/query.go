package effect

import "github.com/hooks/hooks/internal/policy/sql"

// query adds the statements that text gives a database.
func (r *reader) query(text string) {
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
