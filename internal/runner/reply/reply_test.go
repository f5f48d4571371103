package reply_test

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/verdict"
)

var native = reply.Rules{Approvals: []string{"decision"}, Args: []string{"updatedargs"}, Result: []string{"updatedresult"}}

func summary(v reply.Answer) string {
	if v.Err != nil {
		return "none"
	}
	return v.Verdict.String()
}

// outputs lists the stdout of a hook that exits 0 under what it comes to.
var outputs = map[string][]string{
	"pass": {
		``, "all fine\n", `{}`, `{"decision":"pass"}`, `{"other":1}`, `{"continue":true,"block":false}`, `{"deny":[]}`, `{"ok":true}`,
		"checking\n" + `{"decision":"allow"}`, `{"permission":"allow"}`, `{"updated_args":{"a":1}}`, `uses {braces} inside`,
		`{"block":null,"updated_args":null}`, `{"hookSpecificOutput":null}`, `{"updated_args":{"a":1},"updated_args":{"a":1}}`,
	},
	"allow": {`{"decision":"allow"}`, "  {\n\"DECISION\": \"Allow\"\n}\n"},
	"ask": {
		`{"decision":"ask"}`, "text\n" + `{"decision":"ask"}`, `{"decision":"ask","decision":"allow"}`, `{"decision":"allow"}{"decision":"ask"}`,
	},
	"deny": {
		`{"decision":"deny"}`, `{"Decision":"BLOCK"}`, `{"d\u0065cision":"d\u0065ny"}`, `{"permissionDecision":"deny"}`, `{"permission":"deny"}`,
		`{"hookSpecificOutput":{"permissionDecision":"deny"}}`, `{"hookSpecificOutput":{"decision":{"behavior":"deny"}}}`, `{"hookSpecificOutput":"deny"}`,
		`{"block":true}`, `{"continue":false}`, `{"halt":true}`, `{"decision":"deny","decision":"allow"}`, `{"decision":7,"block":true}`,
		`{"decision":"allow"}` + "\n" + `{"decision":"deny"}`, "before\n" + `{"decision":"deny"}` + "\nafter", "{oops\n" + `{"decision":"deny"}`,
		`{"hookSpecificOutput":{"decision":"deny"}}`, `{"hookSpecificOutput":{"decision":{"interrupt":true}}}`,
	},
	"none": {
		`{"decision":"al`, `{'decision':'deny'}`, `{"decision":"maybe"}`, `{"decision":null}`, `{"decision":true}`, `{"decision":""}`, `{"block":"true"}`,
		`[{"decision":"deny"}]`, `result: {"decision":"deny"}`, `"{\"decision\":\"deny\"}"`, `{"allow":false}`, `{"ok":false}`, `{"deny":["rm"]}`,
		`{"updatedInput":{}}`, `{"hookSpecificOutput":{"updatedInput":{}}}`, `{"updated_args":"x"}`, `{"updated_args":{"a":1},"updated_args":{"a":2}}`,
		"echo\n" + `{"updated_args":{}}`, `{"set":{"a":1}}` + "\n{}", `{"a":` + strings.Repeat("[", 2000),
		"echo\n" + `{"updated_result":"r"}`, `{"hookSpecificOutput":7}`,
	},
}

func inUTF16(order binary.ByteOrder) func(string) string {
	return func(s string) string {
		b, _ := binary.Append(nil, order, utf16.Encode([]rune("\uFEFF"+s)))
		return string(b)
	}
}

func TestRead(t *testing.T) {
	for want, all := range outputs {
		for _, stdout := range all {
			for _, encode := range []func(string) string{
				strings.Clone, inUTF16(binary.LittleEndian), inUTF16(binary.BigEndian),
				func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") + "\r\n" },
			} {
				assert.Equal(t, want, summary(reply.Read(reply.Raw{Stdout: encode(stdout)}, native)), "%q", encode(stdout))
			}
			assert.Equal(t, "deny", summary(reply.Read(reply.Raw{Stdout: stdout, Exit: 2}, native)), stdout)
			for _, raw := range []reply.Raw{{Stdout: stdout, Exit: 1}, {Stdout: stdout, Err: errors.New("killed")}} {
				got := summary(reply.Read(raw, native))
				assert.True(t, got == "none" && want != "deny" || got == "deny" && want == "deny", "%+v gives %s", raw, got)
			}
		}
	}
}

func TestNULBytesAreNoVerdict(t *testing.T) {
	const deny = `{"decision":"deny"}`
	little, big := inUTF16(binary.LittleEndian), inUTF16(binary.BigEndian)
	for _, stdout := range []string{little(deny)[2:], big(deny)[2:], little("note\n" + deny)[2:], "{}\n\x00", "\x00"} {
		got := reply.Read(reply.Raw{Stdout: stdout}, native)
		assert.ErrorContains(t, got.Err, "NUL bytes", "%q", stdout)
		assert.NotContains(t, got.Output, "\x00", "a secret among them would not be masked")
		assert.ErrorContains(t, reply.CheckAnswer(stdout, "1", native, true), "NUL bytes", "%q", stdout)
		assert.Equal(t, "deny", summary(reply.Read(reply.Raw{Stdout: stdout, Exit: 2}, native)))
	}
	assert.Equal(t, "deny", summary(reply.Read(reply.Raw{Stderr: big(deny)[2:]}, reply.Rules{StderrJSON: true})))
}

func TestTheReasonIsTheJSONsThenStderrThenStdout(t *testing.T) {
	for want, raw := range map[string]reply.Raw{
		"json":      {Exit: 2, Stdout: `{"reason":"json"}`, Stderr: "stderr"},
		"stderr":    {Exit: 2, Stdout: "stdout", Stderr: "stderr\n"},
		"stdout":    {Exit: 2, Stdout: "stdout\n"},
		"strongest": {Stdout: `{"decision":"allow","reason":"weak"}` + "\n" + `{"decision":"deny","reason":"strongest"}`},
		"asked":     {Exit: 2, Stdout: `{"decision":"allow","reason":"weak"}{"decision":"ask","reason":"asked"}`},
		"not allow": {Exit: 2, Stdout: `{"decision":"allow","reason":"weak"}`, Stderr: "not allow"},
		"nested":    {Stdout: `{"hookSpecificOutput":{"decision":{"behavior":"deny","message":"nested"}}}`},
		"system":    {Stdout: `{"decision":"deny","systemMessage":"system"}`},
		"user":      {Stdout: `{"decision":"deny","user_message":"user"}`},
		"stop":      {Stdout: `{"continue":false,"stopReason":"stop"}`},
		"marked":    {Exit: 2, Stderr: "\uFEFFmarked"},
		"wide":      {Exit: 2, Stderr: "w\x00i\x00d\x00e\x00"},
	} {
		assert.Equal(t, want, reply.Read(raw, native).Reason)
	}
}

func TestReadKeepsRewritesRaw(t *testing.T) {
	got := reply.Read(reply.Raw{Stdout: `{"updated_args":{"z":12345678901234567890,"a":1},"updated_result":"r","set":{"k":1},"feedback":["a","b"]}`}, native)
	assert.Equal(t, reply.Answer{Verdict: verdict.Pass, Args: `{"z":12345678901234567890,"a":1}`, Result: `"r"`, Set: `{"k":1}`, Feedback: []string{"a", "b"}, Explicit: true}, got)
}

func TestWhatStandsBesideADecision(t *testing.T) {
	denied := reply.Answer{Verdict: verdict.Deny, Explicit: true}
	halted := reply.Answer{Verdict: verdict.Deny, Explicit: true, Halt: true}
	for stdout, want := range map[string]reply.Answer{
		`{"block":true}`:             denied,
		`{"halt":true}`:              halted,
		`{"continue":false}`:         halted,
		`{"halt":true,"block":true}`: halted,
		`{"decision":"deny","updated_args":{},"set":{}}`: denied,
		`{"decision":"deny","updated_result":1}`:         {Verdict: verdict.Deny, Explicit: true, Result: "1"},
		`{"decision":"deny"}{"updated_result":1}`:        denied, // the second may be an echo
		`{"decision":"pass","hookSpecificOutput":null}`:  {Verdict: verdict.Pass, Explicit: true},
		`{"updated_args":{}}`:                            {Verdict: verdict.Pass, Explicit: true, Args: "{}"},
		`{"updated_result":1}`:                           {Verdict: verdict.Pass, Explicit: true, Result: "1"},
		`{"additionalContext":"more"}`:                   {Verdict: verdict.Pass, Feedback: []string{"more"}},
	} {
		assert.Equal(t, want, reply.Read(reply.Raw{Stdout: stdout}, native), stdout)
	}
}

func TestStderrIsEitherTheAnswerOrTheReason(t *testing.T) {
	rules := reply.Rules{StderrJSON: true, Context: reply.AllContext}
	assert.Empty(t, reply.Read(reply.Raw{Stderr: `{"decision":"deny"}`}, rules).Reason)
	assert.Equal(t, reply.Answer{Verdict: verdict.Pass}, reply.Read(reply.Raw{Stderr: "a warning"}, rules))
}

func TestRules(t *testing.T) {
	for _, tc := range []struct {
		rules          reply.Rules
		raw            reply.Raw
		want, feedback string
	}{
		{reply.Rules{DenyFrom: 1}, reply.Raw{Exit: 1}, "deny", ""},
		{reply.Rules{DenyFrom: 1}, reply.Raw{Exit: -1}, "none", ""},
		{reply.Rules{StderrJSON: true}, reply.Raw{Stderr: `{"decision":"deny"}`}, "deny", ""},
		{reply.Rules{NullIsPass: true}, reply.Raw{Stdout: `{"decision":null}`}, "pass", ""},
		{reply.Rules{Shape: reply.ObjectOrEmpty}, reply.Raw{}, "pass", ""},
		{reply.Rules{Shape: reply.ObjectOrEmpty}, reply.Raw{Stdout: "<html>"}, "none", ""},
		{reply.Rules{Shape: reply.Decisive}, reply.Raw{Stdout: `{}`}, "none", ""},
		{reply.Rules{Shape: reply.Decisive}, reply.Raw{Stdout: `{"decision":"pass"}`}, "pass", ""},
		{reply.Rules{Context: reply.PlainContext}, reply.Raw{Stdout: "code:\n{ x }\n"}, "pass", "code:\n{ x }"},
		{reply.Rules{Context: reply.PlainContext}, reply.Raw{Stdout: `{"a":1}`}, "pass", ""},
		{reply.Rules{Context: reply.AllContext}, reply.Raw{Stdout: `{"a":1}`}, "pass", `{"a":1}`},
		{reply.Rules{Context: reply.AllContext}, reply.Raw{Stdout: `{"decision":"ask"}`}, "ask", ""},
		{reply.Rules{Context: reply.PlainContext}, reply.Raw{Stdout: `{"block":tr`}, "none", ""},
		{reply.Rules{}, reply.Raw{Stdout: "text"}, "pass", ""},
		{reply.Rules{NullIsPass: true}, reply.Raw{Stdout: `{"decision":"maybe"}`}, "none", ""},
		{reply.Rules{Shape: reply.ObjectOrEmpty}, reply.Raw{Stdout: `{}`}, "pass", ""},
		{reply.Rules{Shape: reply.ObjectOrEmpty}, reply.Raw{Stdout: `{}{}`}, "none", ""},
		{reply.Rules{Shape: reply.ObjectOrEmpty}, reply.Raw{Stdout: "\xff\xfe"}, "pass", ""},
		{reply.Rules{Shape: reply.Decisive}, reply.Raw{Stdout: `{"decision":"pass"} text`}, "none", ""},
		{reply.Rules{Shape: reply.Decisive}, reply.Raw{Stdout: `{"decision":"pass"}{}`}, "none", ""},
	} {
		got := reply.Read(tc.raw, tc.rules)
		assert.Equal(t, tc.want, summary(got), "%+v", tc)
		assert.Equal(t, tc.feedback, strings.Join(got.Feedback, ""), "%+v", tc)
	}
}

func TestFromModel(t *testing.T) {
	for said, want := range map[string]string{
		`{"ok":true}`: "pass", "```json\n{\"ok\": true}\n```": "pass", `{"ok":false,"reason":"no"}`: "deny", `{"ok":true,"decision":"block"}`: "deny",
		``: "none", `yes`: "none", `{"ok":"true"}`: "none", `{"ok":false,"ok":true}`: "none", `Sure! {"ok":true}`: "none", `[true]`: "none",
		`{"ok":true,"error":"no context"}`: "none",
	} {
		assert.Equal(t, want, summary(reply.Read(reply.FromModel(said), native)), said)
	}
}

func FuzzRead(f *testing.F) {
	for _, all := range outputs {
		for _, stdout := range all {
			f.Add(stdout, 0)
		}
	}
	f.Add(`{"decision":"allow"}`, 1)
	f.Add("text", 2)
	f.Fuzz(func(t *testing.T, stdout string, exit int) {
		read := func(stdout string) reply.Answer {
			return reply.Read(reply.Raw{Stdout: stdout, Exit: exit}, native)
		}
		v := read(stdout)
		if v.Err != nil {
			require.Equal(t, reply.Answer{Output: v.Output, Err: v.Err}, v)
		}
		require.True(t, exit != 2 || summary(v) == "deny")
		require.True(t, exit == 0 || summary(v) == "deny" || summary(v) == "none")
		if v.Verdict == verdict.Allow || v.Args != "" || v.Set != "" {
			require.Empty(t, strings.TrimSpace(v.Output), "other text surrounds it")
		}

		// Whatever a hook echoes, it cannot undo a deny or approve by it.
		require.Equal(t, "deny", summary(read(`{"decision":"deny"}`+"\n"+stdout)))
		require.Contains(t, []string{"deny", "none"}, summary(read("log\n"+stdout+"\n"+`{"decision":"deny"}`)))
		echoed := read("log\n" + stdout)
		require.True(t, echoed.Verdict != verdict.Allow && echoed.Args == "")
	})
}

func TestAnErrorIsNoVerdictWhereOneIsNeeded(t *testing.T) {
	gate := native
	gate.ErrorFails = true
	for stdout, want := range map[string]string{
		`{"error":"down"}`: "none", `{"Error":{"message":"down"}}`: "none", `{"errors":["down"]}`: "none", `{"status":"error"}`: "none",
		`{"decision":"allow","error":true}`: "none", `{"decision":"deny","error":"down"}`: "deny",
		`{"error":null}`: "pass", `{"error":false}`: "pass", `{"error":""}`: "pass", `{"errors":[ ]}`: "pass", `{"errors":0}`: "pass",
		`{"status":"ok"}`: "pass",
	} {
		assert.Equal(t, want, summary(reply.Read(reply.Raw{Stdout: stdout}, gate)), stdout)
	}
	assert.Equal(t, "pass", summary(reply.Read(reply.Raw{Stdout: `{"error":"down"}`}, native)))
}

func TestCheckAnswer(t *testing.T) {
	for line, isAnswer := range map[string]bool{
		`{"id":7}`: true, `{"id":"7","reason":"r","feedback":[],"updated_args":{},"set":null}`: true, `{"id":7,"decision":"pass","ms":1}`: true,
		`{"id":7,"block":true,"ms":1}`: true, `{"id":7,"hookSpecificOutput":{"hookEventName":"x","additionalContext":"y"}}`: true,
		`{"id":7,"msg":"checking"}`: false, `{"id":7,"msg":null}`: false, `{"id":7,"":1}`: false, `{"id":7,"continue":true,"ms":1}`: false,
		`{"id":7,"hookSpecificOutput":{"msg":"checking"}}`: false,
	} {
		assert.Equal(t, isAnswer, reply.CheckAnswer(line, "7", native, true) == nil, line)
		assert.NoError(t, reply.CheckAnswer(line, "7", native, false), line)
		assert.Error(t, reply.CheckAnswer(line, "8", native, false), line)
	}
	for _, line := range []string{`[7]`, `{"id":7`, `{"id":7} text`} {
		assert.ErrorContains(t, reply.CheckAnswer(line, "7", native, false), "not one JSON object", line)
	}
}
