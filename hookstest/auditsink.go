package hookstest

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooks/hooks"
)

// CheckAuditSink checks that a sink does all that [hooks.AuditSink] asks of it, and
// [hooks.AuditCounter] and [hooks.AuditChain] if it is those. It calls open for each check,
// which must return two handles on one new, empty trail, as two processes would have.
func CheckAuditSink(t *testing.T, open func(t *testing.T) (a, b hooks.AuditSink)) {
	t.Helper()
	for _, check := range []struct {
		name string
		run  func(c sinkCheck)
	}{
		{"Filters", checkFilters},
		{"Pages", checkPages},
		{"Ends", checkEnds},
		{"Texts", checkTexts},
		{"Races", checkAppendRaces},
		{"Count", checkCount},
	} {
		t.Run(check.name, func(t *testing.T) {
			a, b := open(t)
			check.run(sinkCheck{T: t, a: a, b: b})
		})
	}
}

// A sinkCheck writes through a and reads through b.
type sinkCheck struct {
	*testing.T
	a, b hooks.AuditSink
}

func minute(n int) time.Time { return time.Date(2026, 1, 31, 22, n, 0, 1, time.UTC) }

// sampleEntry returns a line whose fields go through their values at different paces. Every
// two share a time.
func sampleEntry(n int) hooks.AuditEntry {
	e := hooks.AuditEntry{
		Version: 1,
		Time:    minute(n / 2 * 7),
		Caller:  hooks.Caller{SessionID: []string{"s1", "s12", "t%_"}[n%3]},
		CallID:  fmt.Sprint("c", n),
		Tool:    []string{"Bash", "refund"}[n%2],
		Args:    []byte(`{"hook_id":"user:3","verdict":"deny","type":"policy"}`),
		Hooks:   []hooks.AuditStep{{HookID: fmt.Sprint("user:", n%7)}},
	}
	if n%11 == 10 {
		e.Type = hooks.AuditAnswer
		e.HookID = "user:decider"
	} else {
		e.Verdict = hooks.Verdict(n % 5)
	}
	return e
}

func (c sinkCheck) append(entries ...hooks.AuditEntry) {
	c.Helper()
	for _, e := range entries {
		if err := c.a.Append(c.Context(), e); err != nil {
			c.Fatalf("Append(%.40q) = %v", e.CallID, err)
		}
	}
}

// fill appends samples, and returns them newest first.
func (c sinkCheck) fill(n int) (entries []hooks.AuditEntry) {
	c.Helper()
	for i := range n {
		entries = append(entries, sampleEntry(i))
	}
	c.append(entries...)
	slices.Reverse(entries)
	return entries
}

func (c sinkCheck) read(f hooks.AuditFilter) (entries []hooks.AuditEntry) {
	c.Helper()
	for e, err := range c.b.Entries(c.Context(), f) {
		if err != nil {
			c.Fatalf("Entries(%+v) fails: %v", f, err)
		}
		entries = append(entries, e)
	}
	return entries
}

// same compares entries by their lines. The sink may have set the tenant.
func (c sinkCheck) same(f hooks.AuditFilter, got, want []hooks.AuditEntry) {
	c.Helper()
	if len(got) != len(want) {
		c.Fatalf("Entries(%+.80v) yields %d entries; want %d", f, len(got), len(want))
	}
	for i, e := range got {
		e.Tenant = ""
		gotLine, _ := e.Line() // one that fails is empty, and so differs
		wantLine, err := want[i].Line()
		if err != nil || gotLine != wantLine {
			c.Fatalf("Entries(%+.80v) yields as number %d\n%.500s; want\n%.500s", f, i, gotLine, wantLine)
		}
	}
}

// selects reads what a filter selects in full, and in brief.
func (c sinkCheck) selects(f hooks.AuditFilter, want []hooks.AuditEntry) {
	c.Helper()
	c.same(f, c.read(f), want)
	f.Brief = true
	c.same(f, inBrief(c.read(f)), inBrief(want))
}

func inBrief(entries []hooks.AuditEntry) (brief []hooks.AuditEntry) {
	for _, e := range entries {
		brief = append(brief, hooks.AuditEntry{
			Version: e.Version,
			Type:    e.Type,
			Time:    e.Time,
			Caller:  hooks.Caller{SessionID: e.SessionID},
			CallID:  e.CallID,
			Tool:    e.Tool,
			Verdict: e.Verdict,
		})
	}
	return brief
}

func matching(all []hooks.AuditEntry, f hooks.AuditFilter) []hooks.AuditEntry {
	return slices.DeleteFunc(slices.Clone(all), func(e hooks.AuditEntry) bool { return !f.Match(&e) })
}

func sampleFilters() []hooks.AuditFilter {
	stopped := []hooks.Verdict{hooks.VerdictDeny, hooks.VerdictNone}
	return []hooks.AuditFilter{
		{},
		{Types: hooks.AuditTypes()},
		{Types: []hooks.AuditType{hooks.AuditAnswer}, HookID: "user:decider"},
		{Types: hooks.AuditTypes(), Verdicts: stopped},
		{SessionID: "s1"},
		{SessionPrefix: "s1"},
		{SessionPrefix: "t%"},
		{SessionPrefix: "_"},
		{CallID: "c4"},
		{Tool: "bASH"},
		{Tool: "absent"},
		{HookID: "user:3"},
		{Verdicts: stopped},
		{Since: minute(14), Until: minute(140)},
		{Since: minute(14).Add(1), Until: minute(140).Add(1)},
		{Tool: "refund", HookID: "user:1", Verdicts: stopped},
		{Tool: "refund", SessionID: "s12", Since: minute(30)},
	}
}

func checkFilters(c sinkCheck) {
	c.same(hooks.AuditFilter{}, c.read(hooks.AuditFilter{}), nil)
	all := c.fill(80)
	for _, f := range sampleFilters() {
		c.selects(f, matching(all, f))
	}
	for _, err := range c.b.Entries(c.Context(), hooks.AuditFilter{}) {
		if err != nil {
			c.Fatalf("Entries: %v", err)
		}
		break // a sink that goes on makes the loop panic
	}
}

func checkPages(c sinkCheck) {
	all := c.fill(30)
	for _, f := range []hooks.AuditFilter{
		{Tool: "Bash", Limit: 1}, {Tool: "refund", Limit: 4}, {SessionPrefix: "s", Limit: 4}, {Limit: 3},
	} {
		want := matching(all, f)
		for page := range slices.Chunk(want, f.Limit) {
			got := c.read(f)
			c.same(f, got, page)
			f.After = got[len(got)-1].Cursor
			newer := sampleEntry(len(all)) // it must not shift the pages
			c.append(newer)
			all = slices.Insert(all, 0, newer)
		}
		c.same(f, c.read(f), nil)
	}
	var last error
	for _, err := range c.b.Entries(c.Context(), hooks.AuditFilter{After: "no cursor"}) {
		last = err
	}
	if !errors.Is(last, fs.ErrInvalid) {
		c.Fatalf("Entries after a text that is no cursor ends with %v; want fs.ErrInvalid", last)
	}
}

func checkEnds(c sinkCheck) {
	call := func(n int, session string) hooks.AuditEntry {
		e := sampleEntry(2 * n)
		e.SessionID = session
		e.CallID = "same"
		e.Verdict = hooks.VerdictAsk
		e.HandedOver = true
		return e
	}
	end := func(of hooks.AuditEntry, text string) hooks.AuditEntry {
		return hooks.AuditEntry{
			Version: 1,
			Type:    hooks.AuditCallEnd,
			Time:    of.Time,
			Caller:  of.Caller,
			CallID:  of.CallID,
			End:     &hooks.AuditEnd{Time: of.Time, Error: text},
		}
	}
	unended := call(1, "s")
	ended := call(2, "s")
	other := call(3, "other")
	answer := call(4, "s")
	answer.Type = hooks.AuditAnswer
	answer.Verdict = hooks.VerdictNone
	c.append(end(unended, "early"), unended, ended, other, answer, end(ended, "first"), end(ended, "second"))

	ended.SetEnd(*end(ended, "first").End)
	all := []hooks.AuditEntry{answer, other, ended, unended}
	for _, f := range []hooks.AuditFilter{
		{Types: hooks.AuditTypes()},
		{Verdicts: []hooks.Verdict{hooks.VerdictAllow}},
		{Verdicts: []hooks.Verdict{hooks.VerdictAsk}},
	} {
		c.selects(f, matching(all, f))
	}
}

func checkTexts(c sinkCheck) {
	var long strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&long, "%x", n*n*n) // it does not compress
	}
	texts := []string{
		"a\x00b", "a\uFFFDb", "a\nb", `'"\{,}`, "NULL", "日本\u2028", long.String() + "1", long.String() + "2",
	}
	var all []hooks.AuditEntry
	for n, text := range texts {
		e := sampleEntry(n)
		e.SessionID, e.CallID = text, text
		e.Tool, e.HookID = text, text
		e.Args = []byte(`{"nul":"\u0000","half":"\ud800","bytes":"` + "\xff" + `"}`)
		all = append(all, e)
	}
	c.append(all...)
	for n, text := range texts {
		for _, f := range []hooks.AuditFilter{
			{SessionID: text}, {SessionPrefix: text}, {CallID: text}, {Tool: text}, {HookID: text},
		} {
			c.selects(f, all[n:n+1])
		}
	}
	c.verify(len(all))
	c.hasSessions(all)
}

func checkAppendRaces(c sinkCheck) {
	const writers, each = 8, 10
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for n := range each {
				if err := []hooks.AuditSink{c.a, c.b}[w%2].Append(c.Context(), sampleEntry(w*each+n)); err != nil {
					c.Errorf("Append = %v", err)
				}
			}
		})
	}
	wg.Wait()
	entries := c.read(hooks.AuditFilter{Types: hooks.AuditTypes()})
	ids := map[string]bool{}
	for _, e := range entries {
		ids[e.CallID] = true
	}
	if len(entries) != writers*each || len(ids) != len(entries) {
		c.Fatalf("there are %d entries with %d ids; want %d", len(entries), len(ids), writers*each)
	}
	c.verify(len(entries))
}

func (c sinkCheck) verify(lines int) {
	c.Helper()
	if chain, ok := c.b.(hooks.AuditChain); ok {
		if report, err := chain.Verify(c.Context()); err != nil || report.Lines != lines {
			c.Fatalf("Verify = %+v, %v; want %d lines", report, err, lines)
		}
	}
}
