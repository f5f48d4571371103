package reply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/verdict"
)

// A reading collects what the objects in stdout say.
type reading struct {
	Answer
	rules   Rules
	objects int
	decided bool                     // an object had the key "decision"
	unknown string                   // the first key that no answer has
	reasons [verdict.Deny + 1]string // the first reason given with each decision
}

func (r *reading) surrounded() bool { return strings.TrimSpace(r.Output) != "" }

func (r *reading) fail(format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf(format, args...)
	}
}

// scan reads each object that starts a line, and keeps the rest as Output.
func (r *reading) scan(stdout string) {
	var plain strings.Builder
	kept := 0
	for at := 0; at < len(stdout); {
		line := strings.TrimLeft(stdout[at:], " \t\r\uFEFF")
		start, n := len(stdout)-len(line), 0
		if strings.HasPrefix(line, "{") {
			var err error
			if n, err = rawjson.Prefix(line); err == nil {
				r.object(line[:n])
				plain.WriteString(stdout[kept:at])
				at, kept = start+n, start+n
				continue
			}
			// Context for the model may well quote code.
			if r.rules.Context == NoContext || strings.TrimSpace(stdout[:start]) == "" {
				r.fail("stdout opens an object that does not parse (%v)", err)
			}
		}
		// Going on from where the parser gave up keeps the scan linear.
		i := strings.LastIndexByte(line[:n], '\n')
		if i < 0 {
			if i = strings.IndexByte(line, '\n'); i < 0 {
				break
			}
		}
		at = start + i + 1
	}
	r.Output = stdout
	if kept > 0 {
		r.Output = strings.TrimSpace(plain.String() + stdout[kept:])
	}
	r.Verdict = max(r.Verdict, verdict.Pass)
	r.Reason = r.reasons[r.Verdict]
}

// A statement is what one object says.
type statement struct {
	decision        verdict.Verdict
	reason, message string
}

func (r *reading) object(raw string) {
	r.objects++
	s := statement{decision: verdict.Pass}
	r.members(&s, "", raw)
	r.Verdict = max(r.Verdict, s.decision)
	r.reasons[s.decision] = cmp.Or(r.reasons[s.decision], s.reason, s.message)
}

func (r *reading) members(s *statement, prefix, raw string) {
	for written, value := range rawjson.Members(raw) {
		key := normalize(written)
		key = cmp.Or(r.rules.Synonyms[prefix+key], key)
		path := prefix + key
		switch {
		case path == r.rules.Holds && path != "":
			if reason := rawjson.Text(value); reason != "" {
				s.decision = verdict.Deny
				s.reason = reason
				r.Explicit = true
			}
		case path == "hookspecificoutput" && rawjson.IsObject(value):
			r.members(s, "hso.", value)
		case path == "hso.decision" && rawjson.IsObject(value):
			r.members(s, "hso.decision.", value)
		case isDecision(path, key):
			r.decide(s, path, written, value)
		case !isReplyField(path, key) && !slices.Contains(r.rules.Args, path) && !slices.Contains(r.rules.Result, path):
			r.other(path, key, written, value)
		case value == "null":
		case key == "block" || key == "halt" || key == "continue" || path == "hso.decision.interrupt":
			r.flag(s, key, value)
		case key == "reason" || key == "permissiondecisionreason" || path == "hso.decision.message":
			s.reason = cmp.Or(s.reason, rawjson.Text(value))
		case key == "stopreason" || key == "systemmessage" || key == "usermessage":
			s.message = cmp.Or(s.message, rawjson.Text(value))
		case key == "feedback" || key == "additionalcontext":
			r.feedback(value)
		case slices.Contains(r.rules.Args, path):
			r.rewrite(&r.Args, written, value, true)
		case slices.Contains(r.rules.Result, path):
			r.rewrite(&r.Result, written, value, false)
		case path == "set":
			r.rewrite(&r.Set, written, value, true)
		}
	}
}

// other reads a member that is no part of this hook's protocol.
func (r *reading) other(path, key, written, value string) {
	r.unknown = cmp.Or(r.unknown, written, `""`)
	switch {
	case value == "null":
	case isRewrite(path, key):
		r.fail("%q is a rewrite in a dialect that is not this hook's", written)
	case isRefusal(key, value):
		r.fail(`%q looks like a refusal: print {"decision":"deny"} or exit 2 to deny`, written)
	case r.rules.ErrorFails && isError(key, value):
		r.fail("it reported an error: %.500s", rawjson.Text(cmp.Or(rawjson.Field(value, "message"), value)))
	}
}

func (r *reading) decide(s *statement, path, written, value string) {
	r.decided, r.Explicit = r.decided || path == "decision", r.Explicit || value != "null"
	word, _ := rawjson.String(value)
	switch word = strings.ToLower(strings.TrimSpace(word)); word {
	case "deny", "block":
		s.decision = verdict.Deny
	case "ask", "defer":
		s.decision = max(s.decision, verdict.Ask)
	case "allow", "approve":
		if slices.Contains(r.rules.Approvals, path) {
			s.decision = max(s.decision, verdict.Allow)
		}
	case "pass":
	default:
		if value != "null" || !r.rules.NullIsPass && path != "hookspecificoutput" {
			r.fail("%q is not one of pass, allow, ask and deny", written)
		}
	}
}

func (r *reading) flag(s *statement, key, value string) {
	switch {
	case value != "true" && value != "false":
		r.fail("%q must be true or false", key)
	case (value == "true") != (key == "continue"):
		s.decision, r.Explicit = verdict.Deny, true
		r.Halt = r.Halt || key != "block"
	}
}

func (r *reading) feedback(value string) {
	items := []string{value}
	if value[0] == '[' {
		items = slices.Collect(rawjson.Elements(value))
	}
	for _, item := range items {
		if s := rawjson.Text(item); s != "" {
			r.Feedback = append(r.Feedback, s)
		}
	}
}

func (r *reading) rewrite(into *string, written, value string, object bool) {
	switch {
	case object && !rawjson.IsObject(value):
		r.fail("%q must be an object", written)
	case *into != "" && *into != value:
		r.fail("%q is given twice", written)
	default:
		*into = value
	}
}

// normalize makes updatedArgs, updated_args and UPDATED-ARGS one key.
func normalize(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}

func isDecision(path, key string) bool {
	return key == "decision" || key == "permissiondecision" || key == "permission" ||
		path == "hookspecificoutput" || path == "hso.decision.behavior"
}

// isReplyField reports whether every dialect's answers may have the key, beside
// a decision.
func isReplyField(path, key string) bool {
	switch key {
	case "block", "halt", "continue", "reason", "permissiondecisionreason", "stopreason", "systemmessage",
		"usermessage", "feedback", "additionalcontext", "suppressoutput", "hookeventname":
		return true
	}
	return path == "id" || path == "set" || path == "hso.decision.interrupt" || path == "hso.decision.message"
}

func isRewrite(path, key string) bool {
	switch key {
	case "updatedargs", "updatedinput", "modifiedargs", "updatedresult", "updatedtooloutput", "updatedmcptooloutput":
		return true
	}
	return path == "hso.toolinput"
}

// isRefusal recognizes a "no" in a protocol that is not spoken here.
func isRefusal(key, value string) bool {
	word := strings.ToLower(rawjson.Text(value))
	switch key {
	case "allow", "allowed", "ok", "approve", "approved", "permit", "permitted":
		return slices.Contains([]string{"false", "no", "0"}, word)
	case "deny", "denied", "blocked", "reject", "rejected", "cancel":
		return !isEmpty(word)
	case "action", "behavior", "outcome", "result", "status", "verdict":
		return slices.Contains([]string{"deny", "denied", "block", "blocked", "reject", "rejected"}, word)
	}
	return false
}

// isError recognizes a hook's report that it could not do its work.
func isError(key, value string) bool {
	word := strings.ToLower(rawjson.Text(value))
	switch key {
	case "error", "errors", "err", "errormessage", "exception":
		return !isEmpty(word)
	}
	return key == "status" && word == "error"
}

func isEmpty(word string) bool {
	return slices.Contains([]string{"", "false", "0", "[]", "{}"}, strings.Join(strings.Fields(word), ""))
}

// strayKey returns a quoted key in plain text that was probably meant to
// decide something.
func strayKey(plain string) string {
	if !strings.ContainsAny(plain, `"'`) {
		return ""
	}
	plain = normalize(strings.NewReplacer(`'`, `"`, `\`, "", "\t", "").Replace(plain))
	for _, key := range []string{
		`"decision"`, `"permissiondecision"`, `"hookspecificoutput"`, `"permission":`,
		`"updatedargs"`, `"updatedinput"`, `"updatedresult"`, `"updatedtooloutput"`, `"modifiedargs"`,
		`"block":true`, `"halt":true`, `"continue":false`, `"allow":false`, `"ok":false`,
	} {
		if strings.Contains(plain, key) {
			return key
		}
	}
	return ""
}
