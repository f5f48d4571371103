package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/verdict"
)

func TestEverySpellingOfAWindowsPath(t *testing.T) {
	setHome(t, `C:\Users\kim`)
	const project = `C:\Users\kim\app`
	effects := compile(t, Config{Packs: []string{"default"}, Deny: []string{"@read(~/notes/**)", "@read(/vault/**)", "@read(d:/keys/**)", "@read(plan.txt)"}})
	tools := compile(t, Config{Deny: []string{"read(~/notes/**)", "read(/vault/**)", "read(d:/keys/**)", "read(plan.txt)"}})
	judge := func(p *Policy, c Call) verdict.Verdict {
		c.Dir = project
		return p.Judge(c).Verdict
	}
	for _, path := range []string{
		`C:\Users\kim\notes\a`, `c:/users/KIM/notes/a`, `\Users\kim\notes\a`, `\\?\C:\Users\kim\notes\a`, `..\notes\a`, `C:\Users\kim\notes.\a`,
		`C:\vault\a`, `D:\vault\a`, `/vault/a`, `D:\keys\a`, `plan.txt.`, `plan.txt `, `plan.txt::$DATA`,
	} {
		assert.Equal(t, verdict.Deny, judge(effects, call("read", "path", path)), "effect rule on %s", path)
		assert.Equal(t, verdict.Deny, judge(tools, call("read", "path", path)), "tool pattern on %s", path)
	}
	for _, path := range []string{`src\a`, `D:\Users\kim\notes\a`, `C:\keys\a`, `C:\app\vault\a`, `plan.txt.bak`} {
		assert.Equal(t, verdict.Pass, judge(effects, call("read", "path", path)), "effect rule on %s", path)
		assert.Equal(t, verdict.Pass, judge(tools, call("read", "path", path)), "tool pattern on %s", path)
	}
	for _, script := range []string{`cat /c/Users/kim/notes/a`, `cd /c/Users/kim && cat notes/a`, `rm -rf C:/`, `rm -rf /c/`, `rm -rf /`, `rm -rf /c/Users/kim`} {
		assert.Equal(t, verdict.Deny, judge(effects, shellCall(script)), script)
	}
	for _, script := range []string{`rm -rf /c/Users/kim/app/build`, `rm -rf c:/Users/kim/app/build`, `rm -rf /tmp/x`, `make >/dev/null`} {
		assert.Equal(t, verdict.Pass, judge(effects, shellCall(script)), script)
	}
}
