package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
)

// queryOf reads the query. A parameter that is not known is an error, since to ignore
// it would show more than was asked for.
func queryOf(r *request, known ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, badRequest("the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return nil, badRequest("there is no parameter %.80q: use %s", name, strings.Join(known, ", "))
		}
	}
	return query, nil
}

// listIn returns the values of a parameter that is repeated, or has commas.
func listIn(query url.Values, name string) []string {
	return strings.FieldsFunc(strings.Join(query[name], ","), func(r rune) bool { return r == ',' })
}

// filterOf reads the query that calls, the chart and runs share, beside the other parameters.
func filterOf(r *request, others ...string) (f hooks.AuditFilter, query url.Values, err error) {
	shared := []string{"session", "session_prefix", "call", "tool", "hook", "verdict", "since", "until"}
	if query, err = queryOf(r, append(shared, others...)...); err != nil {
		return f, nil, err
	}
	f = hooks.AuditFilter{
		SessionID:     query.Get("session"),
		SessionPrefix: query.Get("session_prefix"),
		CallID:        query.Get("call"),
		Tool:          query.Get("tool"),
		HookID:        query.Get("hook"),
	}
	for _, name := range listIn(query, "verdict") {
		var v hooks.Verdict
		if err := v.UnmarshalText([]byte(name)); err != nil {
			return f, nil, badRequest("verdict: %v", err)
		}
		f.Verdicts = append(f.Verdicts, v)
	}
	var badSince, badUntil error
	f.Since, badSince = moment(query, "since")
	f.Until, badUntil = moment(query, "until")
	return f, query, cmp.Or(badSince, badUntil)
}

// typesIn reads the parameter "type". Its value "other" stands for all lines that are no calls.
func typesIn(query url.Values) (types []hooks.AuditType, err error) {
	for _, name := range listIn(query, "type") {
		named := slices.DeleteFunc(hooks.AuditTypes(), func(t hooks.AuditType) bool {
			return name != t.String() && (name != "other" || t == hooks.AuditCall)
		})
		if len(named) == 0 {
			return nil, badRequest(`type: %.80q is neither "other" nor one of %v`, name, hooks.AuditTypes())
		}
		types = append(types, named...)
	}
	return types, nil
}

// moment reads a parameter that is a time, or how long ago that was.
func moment(query url.Values, name string) (time.Time, error) {
	s := query.Get(name)
	if ago, err := time.ParseDuration(s); err == nil && ago > 0 {
		return time.Now().Add(-ago), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
		return time.Now().UTC().AddDate(0, 0, -int(days)), nil
	}
	t, err := time.Parse(time.RFC3339, s)
	if err != nil && s != "" {
		return t, badRequest("%s: %.80q is neither a time such as 2026-01-31T09:00:00Z, "+
			"nor a duration such as 2h or 7d", name, s)
	}
	return t, nil
}

// number reads a parameter that must lie between least and most.
func number(query url.Values, name string, usual, least, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(query.Get(name), strconv.Itoa(usual)))
	if err != nil || n < least || n > most {
		return 0, badRequest("%s must be a number from %d to %d", name, least, most)
	}
	return n, nil
}
