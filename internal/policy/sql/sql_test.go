package sql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// examples holds, by client, texts and their statements. A command for a shell starts with !.
var examples = map[string][][2]string{
	"psql": {
		{"\uFEFFDROP  TABLE a;\r\n-- it's gone\r\nSELECT 'a;''b'", "drop table a; select ''"},
		{"select 1=--'\n1; drop table a --'", "select 1= 1; drop table a"},
		{"select a/*'*/; drop table a; --'", "select a; drop table a"},
		{"/* /* */ ' */ drop table a; --'", "drop table a"},
		{`select 1 as "'"; drop table a; --'`, `select 1 as "'"; drop table a`},
		{`select '\'; drop table a; --'`, "select ''; drop table a"},
		{`select E'\'; drop table a; --'`, "select e''"},
		{"select $x$ $$; drop table a $x$, $1, a$b$", "select $x$$x$, $1, a$b$"},
		{`drop table"a"`, `drop table"a"; drop table "a"`},
		{`delete from "a where b"`, `delete from "a where b"; delete from ""`},
		{
			"update a set b = (select c from d where e)",
			"update a set b = (select c from d where e); update a set b = (); select c from d where e",
		},
		{"with a as (delete from b returning *) select 1", "with a as (delete from b returning *) select 1; select 1; delete from b"},
		{"with a as (values (1)) update b set c = 1", "with a as (values (1)) update b set c = 1; update b set c = 1"},
		{"explain analyze delete from a", "explain analyze delete from a; delete from a"},
		{"explain (buffers, analyze) delete from a", "explain (buffers, analyze) delete from a; delete from a"},
		{"explain (analyze off) delete from a", "explain (analyze off) delete from a"},
		{"explain\nwith a as (delete from b) select 1", "explain with a as (delete from b) select 1"},
		{"prepare p as delete from a", "prepare p as delete from a; delete from a"},
		{"do $$ begin truncate a; end $$", "do $$$$; begin truncate a; truncate a; end"},
		{"do 'begin if a then drop table b; end if; end'", "do ''; begin if a then drop table b; drop table b; end if; end"},
		{"for r in select a from b loop drop table c", "for r in select a from b loop drop table c; select a from b loop; drop table c"},
		{"execute 'drop table ' || quote_ident(t)", "execute '' || quote_ident(t); drop table ?"},
		{"execute format('delete from %I', t)", "execute format('', t); delete from %i?"},
		{"execute 'delete from ' || t || ' where a' using 'b'", "execute '' || t || '' using ''; delete from ? where a"},
		{"execute log_it('drop table a')", "execute log_it('')"},
		{"q := 'truncate a'; execute q", "q := ''; execute q; truncate a"},
		{"create function f() as $$ delete from a $$", "create function f() as $$$$; delete from a"},
		{"select dblink_exec('db', 'drop table a')", "select dblink_exec('', ''); db; drop table a"},
		{"select 'drop table ' || a from b \\gexec", "drop table ?; select '' || a from b"},
		{"\\set a 'b\n\\x \\\\ drop table a \\g\nselect 1", "drop table a; select 1"},
		{"\\! rm a\ncopy a to program 'rm b'", "!rm a; copy a to program ''; !rm b"},
		{"alter table a drop b, drop constraint c", "alter table a drop b, drop constraint c; alter table a drop column b, drop constraint c"},
		{"delete from a where b = 1 or (2 > 1 and c = c)", "delete from a where b = 1 or (2 > 1 and c = c); delete from a"},
		{"update a set b = 1 where 'x' = 'x' returning b", "update a set b = 1 where '' = '' returning b; update a set b = 1"},
		{"delete from a where 'x' = 'y' or 1 = 2 or 1 = 1 and b = 2", "delete from a where '' = '' or 1 = 2 or 1 = 1 and b = 2"},
		{"delete from a where \x00 = \x00", "delete from a where \x00 = \x00"},
		{"grant select,\ndelete on a to b", "grant select, delete on a to b"},
		{"select a as delete from b for\nupdate of b", "select a as delete from b for update of b"},
		{"insert into a values (1) on conflict do\nupdate set b = 1", "insert into a values (1) on conflict do update set b = 1"},
		{"merge into a using b on c when matched then delete when d", "merge into a using b on c when matched then delete when d"},
		{"create trigger t before insert or delete on a execute function f()", "create trigger t before insert or delete on a execute function f()"},
		{"alter publication p\ndrop table a", "alter publication p drop table a"},
	},
	"mysql": {
		{`select '\''; drop table a; -- '`, "select ''; drop table a"},
		{`select "a; drop table b"`, `select "a; drop table b"; select ""`},
		{"# it's\ndrop table`a`", "drop table`a`; drop table `a`"},
		{"select 1--1; drop table a", "select 1--1; drop table a"},
		{"/*!50000drop*/table a", "/*!50000drop*/table a; drop table a"},
		{"delete from a # where b", "delete from a"},
		{"select 1\\G drop table a", "select 1; drop table a"},
		{"use shop\ndrop table a", "use shop drop table a; drop table a"},
		{"delete quick a from a", "delete quick a from a; delete from a"},
		{"delete a from a join b on c", "delete a from a join b on c"},
		{"delimiter $$\nselect 1$$drop table a$$", "delimiter $$; select 1; drop table a"},
		{"set @s = concat('drop table ', t); prepare p from @s", "set @s = concat('', t); prepare p from @s; drop table ?"},
		{"create procedure p() begin truncate a; end", "create procedure p() begin truncate a; create procedure p() begin; truncate a; end"},
		{"insert a values (1) on duplicate key\nupdate b = 1", "insert a values (1) on duplicate key update b = 1"},
	},
	"sqlite": {
		{".mode csv\ndrop table [a;b]", ".mode csv; drop table [a;b]"},
		{".shell rm A", ".shell rm a!rm A"},
	},
	"sqlcmd": {
		{"if a is not null drop table b\nGO\ndelete c", "if a is not null drop table b; drop table b; delete c; delete from c"},
		{"delete from a select b where c", "delete from a select b where c; delete from a; select b where c"},
		{"exec sp_executesql N'drop table a'", "exec sp_executesql n''; drop table a"},
	},
	"mongosh":   {{"// don't\ndb.getCollection(\"A\").drop(); delete a.b", `db.getcollection("a").drop(); delete a.b`}, {"a.b( { } )", "a.b( { } ); a.b({})"}},
	"redis-cli": {{"keys a/*\nFLUSHALL", "keys a/*; flushall"}},
	"unknown":   {{`select '\'; drop table a; -- '`, "select ''; drop table a"}, {"# it's\ntruncate a", "# it''; truncate a"}},
}

func TestStatements(t *testing.T) {
	t.Parallel()
	for client, pairs := range examples {
		for _, pair := range pairs {
			all, whole := Statements(pair[0], DialectOf(client))
			var got []string
			for _, s := range all {
				got = append(got, strings.TrimSuffix(s.Text+"!"+s.Shell, "!"))
			}
			assert.Equal(t, pair[1], strings.Join(got, "; "), "%s: %s", client, pair[0])
			assert.True(t, whole)
		}
	}
}

func TestAStatementKnowsWhereItStarts(t *testing.T) {
	t.Parallel()
	const text = "-- é\nselect 1;\n\n/* a */ do $$\nbegin\n  drop table a;\nend $$;\nwith b as (\ndelete from c) select 2"
	all, _ := Statements(text, DialectOf("psql"))
	require.Len(t, all, 8)
	for _, s := range all {
		first, _, _ := strings.Cut(s.Text, " ")
		assert.True(t, strings.HasPrefix(text[s.Offset:], first), s.Text)
	}
}

func nested(depth int) string {
	text := "drop table a"
	for i := range depth {
		text = fmt.Sprintf("do $t%d$ %s $t%[1]d$", i, text)
	}
	return text
}

func TestStringsAreReadToAStatedDepth(t *testing.T) {
	t.Parallel()
	all, whole := Statements(nested(MaxDepth), DialectOf("psql"))
	assert.True(t, whole)
	assert.Equal(t, "drop table a", all[len(all)-1].Text)
	_, whole = Statements(nested(MaxDepth+1), DialectOf("psql"))
	assert.False(t, whole)
}

func FuzzStatements(f *testing.F) {
	for _, pairs := range examples {
		for _, pair := range pairs {
			f.Add(pair[0])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i := range dialects {
			all, _ := Statements("drop table a;"+text, &dialects[i])
			require.Equal(t, "drop table a", all[0].Text, "what follows a statement cannot hide it")
			all, _ = Statements(text, &dialects[i])
			for _, s := range all {
				require.True(t, 0 <= s.Offset && s.Offset <= len(text), "%+v", s)
				require.Equal(t, strings.Join(strings.Fields(s.Text), " "), s.Text)
			}
		}
		quoted := "select '" + strings.ReplaceAll(text, "'", "''") + "'; truncate a"
		all, _ := Statements(quoted, DialectOf("psql"))
		require.True(t, slices.EqualFunc(all, []string{"select ''", "truncate a"}, func(s Statement, want string) bool {
			return s.Text == want
		}), "a string is only data: %+v", all)
	})
}

// BenchmarkGrowth reads each shape of text at two sizes. Where time is linear, their MB/s are alike.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range []struct{ name, head, opening, closing string }{
		{"statements", "", "update a set b = 'c' where d in (select e from f);\n", ""},
		{"subqueries", "", "delete from a where (", ")"},
		{"nested", "", "(select a where ", ")"},
		{"conditions", "delete from a where ", "(b = 1 or ", ")"},
		{"clauses", "", "delete a\n", ""},
		{"comments", "", "/* ", "*/"},
		{"dollars", "", "$a$b ", ""},
		{"execute", "", "execute ( ", ""},
		{"delimiter", "", "delimiter a b;", ""},
	} {
		for _, n := range []int{5000, 50000} {
			text := shape.head + strings.Repeat(shape.opening, n) + strings.Repeat(shape.closing, n)
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Statements(text, nil)
				}
			})
		}
	}
}
