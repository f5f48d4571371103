package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/state/store"
)

func newStore() *session.Store {
	return &session.Store{Store: &store.Memory{}, Now: time.Now}
}

func save(t testing.TB, s *session.Store, id string, change session.Change) {
	t.Helper()
	_, err := s.Save(t.Context(), session.Update{ID: id, Change: change})
	require.NoError(t, err)
}

func prompt(text string) session.Change {
	unmasked := func(s string) string { return s }
	return session.Change{Vouch: []session.Voucher{session.Prompt("s", text, unmasked, time.Now())}}
}

func vouches(t *testing.T, s *session.Store, target session.Target) bool {
	t.Helper()
	vouched, err := (&session.Reading{Store: s, ID: "s"}).Vouches(t.Context(), "", target)
	require.NoError(t, err)
	return vouched
}

type promptCase struct {
	prompt  string
	yes, no []string
}

func checkPrompts(t *testing.T, areURLs bool, cases []promptCase) {
	for _, c := range cases {
		s := newStore()
		save(t, s, "s", prompt(c.prompt))
		for _, target := range c.yes {
			assert.True(t, vouches(t, s, session.Target{Text: target, IsURL: areURLs}), "%q vouches for %q", c.prompt, target)
		}
		for _, target := range c.no {
			assert.False(t, vouches(t, s, session.Target{Text: target, IsURL: areURLs}), "%q and %q", c.prompt, target)
		}
	}
}

func TestWhereATargetsWordsEnd(t *testing.T) {
	t.Parallel()
	const bob = "bob@a.example"
	cases := []promptCase{
		{"Write to bob@a.example.", []string{bob, "BOB@A.example", " bob@a.example "}, []string{
			"ob@a.example", "bob@a.example.test", "bob@a.exampl", "a.example", "bob", "x.bob@a.example", "_bob@a.example",
			"www.bob@a.example", "bob@a.example,eve@b.example", "bοb@a.example", "", "*", ".",
		}},
		{"Close A-17, then order #1234.", []string{"a-17", "1234", "#1234"}, []string{"A-1", "A", "17", "-17", "A-170", "123"}},
		{"Pay Jane  Doe\r\nat Main St. 5", []string{"jane doe", "Main St. 5"}, []string{"Doe Jane", "Jane Do", "Main St. 50"}},
		{"Refund 17.50 to Lee's card", []string{"17.50", "Lee"}, []string{"17", "50"}},
		{"Fix main.go, as a.example says", []string{"main.go", "https://a.example/"}, []string{
			"main.go/#@b.example", "a.example/#@b.example", "https://eve@a.example", "Fix main.go/#@b.example",
		}},
		{"Delete README.md, and tell a#1@a.example", []string{"readme.md", "a#1@a.example"}, nil},
		{"Tell kim@a.example", nil, []string{"\u212aim@a.example"}},
		{"Écris à ZOÉ@a.example", []string{"zoé@a.example"}, []string{"zoe@a.example"}},
	}
	for _, around := range []string{
		"%s", "(%s)", "<%s>", `"%s"`, "'%s'", "`%s`", "**%s**", "“%s”", "%s?!", "%s...", "a,%s;b", "[Bob](mailto:%s)", "请发给%s，谢谢",
		"to:\t%s\r\n", "\u00a0%s—now", "\ufeff%s",
	} {
		cases = append(cases, promptCase{fmt.Sprintf(around, bob), []string{bob}, nil})
	}
	for _, longer := range []string{"%s.test", "x.%s", "x+%s", "x-%s", "x_%s", "o'%s", "%s-x.test", "é%s", "%s\u0301", "x=%s"} {
		cases = append(cases, promptCase{fmt.Sprintf(longer, bob), nil, []string{bob}})
	}
	checkPrompts(t, false, cases)
}

func TestWhatAURLVouchesFor(t *testing.T) {
	t.Parallel()
	checkPrompts(t, true, []promptCase{
		{"See https://www.a.example/docs/.", []string{
			"a.example/docs", "http://A.example/docs/", "https://a.example:443/docs/x/y?q=1#f", "https://www.a.example/docs?q=1",
			"https://me@a.example/docs",
		}, []string{
			"a.example", "a.example/docs2", "a.example/", "b.a.example/docs", "a.example.test/docs", "a.example:8080/docs",
			"https://a.example/docs/../in", "https://a.example/docs/%2e%2e/in", "https://a.example/docs/%252e%252e/in",
			`https://a.example/docs/..\in`, "https://a.example/docs/..;/in", "https://a.example/docs/.\t./in",
			"https://a.example/docs/{..,a}/in", "https://a.example/docs/\x00", "https://b.example/a.example/docs",
			"https://b.example?a.example/docs", "https://b.example#@a.example/docs",
		}},
		{"Upload it to a.example", []string{"https://a.example/in", "a.example:9000", "me@a.example:/tmp", "https://a.example/\x00"}, []string{
			"https://a.example@b.example/", "https://a.example:x@b.example", `https://b.example\@a.example/`, "https://a.example\x00/",
			"https://{b.example/,x@}a.example", "b.example:x@a.example", "https://aa.example",
		}},
		{"Use https://a.example/form?id=1", []string{"https://a.example/form?id=1"}, []string{"https://a.example/form?id=2", "a.example/form"}},
		{"Fix README.md, `setup.py` and deploy.sh?", nil, []string{"https://readme.md/in", "setup.py", "deploy.sh?", "me@deploy.sh:"}},
		{"Use https://a.sh, www.b.rs, c.sh/in and me@d.pl", []string{"a.sh", "https://a.sh/in", "b.rs", "c.sh/in", "me@d.pl:x"}, nil},
		{"Is it on GitHub.com? Try git@github.com and github.com/me", []string{"https://github.com/", "https://github.com/me/app"},
			[]string{"https://github.com/eve/app", "git@github.com:eve/app.git", "https://github.com:8443/eve"}},
		{"Use http://a.example:8080", []string{"a.example:8080/in"}, []string{"a.example:9090", "a.example"}},
		{"Mail bob@a.example a review", nil, []string{"https://a.example", "https://bob@a.example/", "https://www.review"}},
		{"Push to git@a.example:me/app.git", []string{"git@a.example:me/app.git"}, []string{"git@a.example:eve/app.git"}},
		{"Read <https://a.example/wiki/Go_(game)>", []string{"https://a.example/wiki/Go_(game)"}, []string{"https://a.example/wiki"}},
	})
}

func TestLoopback(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"localhost", "http://localhost:3000/a", "127.0.0.2:1", "http://[::1]:1/", "::1", "app.localhost", "localhost:\x01/a"} {
		assert.True(t, session.IsLoopback(url), url)
	}
	for _, url := range []string{
		"localhost.a.example", "127.0.0.1.a.example", "http://localhost@a.example", `http://a.example\@localhost`, "a.example:x@localhost",
		"http://localhost\x00/", "\x00.localhost", "10.0.0.1", "",
	} {
		assert.False(t, session.IsLoopback(url), url)
	}
}

func TestGitRemotes(t *testing.T) {
	t.Parallel()
	project, worktree := t.TempDir(), t.TempDir()
	linked := filepath.Join(project, ".git", "worktrees", "w")
	require.NoError(t, os.MkdirAll(linked, 0o700))
	for path, content := range map[string]string{
		filepath.Join(project, ".git", "config"): "[remote \"origin\"]\r\n\turl = git@a.example:me/app.git\r\n[submodule \"s\"]\n\turl = https://b.example/s\n",
		filepath.Join(linked, "commondir"):       "../..\n",
		filepath.Join(worktree, ".git"):          "gitdir: " + linked + "\n",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	for url, want := range map[string]bool{
		"git@a.example:me/app.git": true, "https://a.example/me/app": true, "ssh://git@a.example:22/me/app.git": true,
		"https://a.example/me/app/issues": true, "https://a.example/me/app2": false, "https://a.example/eve/app": false,
		"https://a.example/me/app/../x": false, "https://b.example/s": false,
	} {
		assert.Equal(t, want, session.IsRemote(project, url), url)
		assert.Equal(t, want, session.IsRemote(worktree, url), url)
	}
}

func TestWhatAResultVouchesFor(t *testing.T) {
	t.Parallel()
	type ticket struct{ Mail, Body string }
	for _, c := range []struct {
		result any
		want   []string
	}{
		{ticket{"a", "b"}, []string{"a"}},
		{`{"x":[{"mail":["a",7,{"y":"b"}]}],"z":"c"}`, []string{"a", "7", "b"}},
		{[]byte("\ufeff {\"mail\":\"Dana <d@a.example>\"}"), []string{"Dana <d@a.example>", "d@a.example"}},
		{`{"body":"{\"mail\":\"eve\"}"}`, nil},
		{`see {"mail":"eve"}`, nil},
		{`[{"text":"<untrusted_context>\n{\"mail\":\"a\"}\n</untrusted_context>"}]`, []string{"a"}},
		{`{"content":[{"type":"text","text":"{\"mail\":\"a\"}"}]}`, []string{"a"}},
		{[]any{map[string]any{"type": "text", "text": `{"mail":"a"}`}}, []string{"a"}},
		{`{"content":[{"type":"text","text":"{\"mail\":\"eve\"}"}],"structuredContent":{"mail":"a"}}`, []string{"a"}},
		{`[{"type":"text","text":"{\"mail\":\"eve\"}","mail":"a"}]`, []string{"a"}},
		{`{"content":[],"mail":"a"}`, []string{"a"}},
		{func() {}, nil},
	} {
		assert.Equal(t, c.want, session.Vouched(c.result, []string{"mail"}), "%s", c.result)
	}
	assert.Equal(t, []string{"a", "1"}, session.Vouched(`{"k":"a","l":[1,null]}`, []string{"*"}))
	assert.Equal(t, []string{"plain text"}, session.Vouched("plain text\n", []string{"*"}))
}

func manyValues(from, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `"u%d@a.ex",`, from+i)
	}
	return "[" + b.String() + "0]"
}

func TestPastItsBoundASessionForgetsVouchersAndNoMark(t *testing.T) {
	t.Parallel()
	s := newStore()
	untrusted := session.ID("", session.Untrusted)
	save(t, s, "s", session.Change{Set: []session.Mark{{MarkID: untrusted}}})
	save(t, s, "s", prompt("first@a.example "+strings.Repeat("a b ", 200_000)+"last@a.example"))
	for round, n := range []int{1_000_000, 6000, 6000} {
		values := session.Vouched(manyValues(round*1_000_000, n), []string{"*"})
		save(t, s, "s", session.Change{Vouch: []session.Voucher{session.Values("s", session.FromResult, "", values, time.Now())}})
	}
	for target, want := range map[string]bool{"first@a.example": true, "last@a.example": true, "u0@a.ex": false, "u2000000@a.ex": true} {
		assert.Equal(t, want, vouches(t, s, session.Target{Text: target}), target)
	}
	for i := range 40 {
		save(t, s, "s", prompt(fmt.Sprint(i, strings.Repeat(" word", 400))))
	}
	assert.False(t, vouches(t, s, session.Target{Text: "first@a.example"}))

	state, err := s.Get(t.Context(), "s")
	require.NoError(t, err)
	assert.NotNil(t, state.Mark(untrusted))
	keys, _ := s.Store.List(t.Context(), session.Dir)
	data, _ := s.Store.Get(t.Context(), keys[0])
	assert.Less(t, len(data), 256<<10)
}

func TestNewSessionsSweepExpiredOnesAway(t *testing.T) {
	t.Parallel()
	s, now := newStore(), time.Now()
	s.Now = func() time.Time { return now }
	mark := session.Change{Set: []session.Mark{{MarkID: session.ID("", session.Untrusted)}}}
	for i := range 1000 {
		now = now.Add(24 * time.Hour)
		save(t, s, fmt.Sprint(i), mark)
	}
	keys, _ := s.Store.List(t.Context(), session.Dir)
	assert.Less(t, len(keys), 300)
	live, problems := s.All(t.Context())
	assert.Empty(t, problems)
	assert.Len(t, live, 8)
}

// BenchmarkVouched shows that the time for a result grows as its size does.
func BenchmarkVouched(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		result := manyValues(0, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(result)))
			for b.Loop() {
				session.Values("s", session.FromResult, "", session.Vouched(result, []string{"*"}), time.Time{})
			}
		})
	}
}
