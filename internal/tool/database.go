package tool

import "github.com/hooks/hooks/internal/rawjson"

// This file tells the text that a tool gives a database from a search or a question.

const (
	// sqlKeys hold SQL in any tool, and statementKeys only in a database's.
	sqlKeys vocabulary = "sql sqls sqlquery sqlqueries sqlstatement sqlstatements sqltext sqlcommand sqlscript " +
		"sqlstring rawsql migrationsql querysql ddl dml cql stmt"
	statementKeys vocabulary = "query queries querytext querystring q statement statements script command migration"

	databases vocabulary = "sql db database databases dbhub rds aurora postgres postgresql pg psql supabase neon " +
		"cockroach cockroachdb timescale alloydb cloudsql spanner mysql mariadb planetscale tidb singlestore sqlite " +
		"libsql turso d1 duckdb motherduck mssql sqlserver oracle sqlcl snowflake bigquery bq redshift athena " +
		"databricks clickhouse trino warehouse cassandra cql mongo mongodb mongosh redis valkey"
	// The name of a tool that runs statements usually ends in one of these.
	statementNouns vocabulary = "query queries statement statements transaction migration execute exec ddl dml"
	running        vocabulary = "execute exec run apply"
	// A tool with one of these in its name only looks at a statement, or keeps it.
	inspecting vocabulary = "explain analyze plan format validate lint parse check review translate transpile " +
		"convert optimize tuning estimate generate suggest save saved dry"
	searching vocabulary = "search find lookup ask docs doc documentation knowledge kb rag wiki memory notes " +
		"vector semantic web perplexity issues"
)

// queries returns the texts that the call gives a database.
func (c *hintedCall) queries() (texts []string) {
	runs := c.analyzes || running.hasAny(c.tool) && !vocabulary("dry explain").hasAny(c.tool)
	if len(c.tool) == 0 || inspecting.hasAny(c.tool) && !runs {
		return nil
	}
	for _, m := range c.texts {
		if sqlKeys.has(m.key) || c.takesStatements(m.key) {
			texts = appendStatements(texts, m.value)
		}
	}
	return texts
}

func (c *hintedCall) takesStatements(key string) bool {
	words := c.all()
	switch {
	case searching.hasAny(c.tool):
		return false
	case databases.hasAny(words):
		return !vocabulary("docs documentation").hasAny(c.server)
	}
	return key != "command" && key != "script" && statementNouns.has(c.tool[len(c.tool)-1]) && !searching.hasAny(words)
}

// appendStatements appends a text, or those of a list. There, each may be in an object with its parameters.
func appendStatements(texts []string, value string) []string {
	if text, ok := rawjson.String(value); ok {
		return append(texts, text)
	}
	for element := range rawjson.Elements(value) {
		candidates := []string{element}
		for _, key := range []string{"sql", "query", "statement"} {
			candidates = append(candidates, rawjson.Field(element, key))
		}
		for _, candidate := range candidates {
			if text, ok := rawjson.String(candidate); ok {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
