package sql

import (
	"slices"
	"strings"
)

// A Dialect says how a database and its client divide text into tokens. They differ in
// where a string or a comment ends, so one can run what another takes for data.
type Dialect struct {
	names string // of clients and products, with spaces between

	escapes        bool // a backslash escapes in every string, and not only in E'...'
	dollarQuotes   bool // $tag$...$tag$ is a string
	brackets       bool // [...] is a name
	backticks      bool // `...` is a name
	nestedComments bool
	slashComments  bool // // starts a comment
	// mysql is set if # starts a comment, -- does so only before a space, and /*!...*/ is run.
	mysql bool
	// batches is set if statements need nothing between them, and a line with GO ends one.
	batches    bool
	lines      bool // each line is a statement
	notSQL     bool // its statements hold no others
	javaScript bool
}

// The first [commonDialects] are tried on text for a database that is not known.
var dialects = [...]Dialect{
	{
		names:        "psql pgcli pg postgres postgresql supabase neon cockroach cockroachdb redshift timescale duckdb",
		dollarQuotes: true, nestedComments: true,
	},
	{names: "mysql mariadb mycli planetscale tidb", escapes: true, backticks: true, mysql: true},
	{names: "sqlite litecli libsql turso", brackets: true, backticks: true},
	{names: "sqlcmd mssql sqlserver osql", brackets: true, nestedComments: true, batches: true},
	{names: "snowsql snowflake", escapes: true, dollarQuotes: true, slashComments: true},
	{
		names:   "mongo mongosh mongodb",
		escapes: true, backticks: true, slashComments: true, notSQL: true, javaScript: true,
	},
	{names: "redis redis-cli valkey valkey-cli", escapes: true, lines: true, notSQL: true},
}

const commonDialects = 3

// readsAlike reports whether text has nothing that the common dialects differ on.
func readsAlike(text string) bool {
	if strings.ContainsAny(text, "\\#$`[\"") {
		return false
	}
	lower := strings.ToLower(text)
	return !slices.ContainsFunc([]string{"--", "/*", "delimiter", "system"}, func(part string) bool {
		return strings.Contains(lower, part)
	})
}

// DialectOf returns the dialect of the first name that is a client's or a product's, or nil.
func DialectOf(names ...string) *Dialect {
	for _, name := range names {
		i := slices.IndexFunc(dialects[:], func(d Dialect) bool { return among(name, d.names) })
		if i >= 0 {
			return &dialects[i]
		}
	}
	return nil
}

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	for start := 0; start+len(word) <= len(list); {
		end := start
		for end < len(list) && list[end] != ' ' {
			end++
		}
		if list[start:end] == word {
			return word != ""
		}
		start = end + 1
	}
	return false
}
