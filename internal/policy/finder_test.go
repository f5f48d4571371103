package policy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

func names(c Call, file string) bool { return (&subject{Call: c}).names(file) }

func TestNames(t *testing.T) {
	dir := t.TempDir()
	setHome(t, dir)
	file := filepath.Join(dir, ".agent", "hooks.json")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600))
	require.NoError(t, os.Link(file, filepath.Join(dir, "hard")))
	testenv.Symlink(t, file, filepath.Join(dir, "soft"))
	testenv.Symlink(t, ".agent", filepath.Join(dir, "linked"))
	check := func(want bool, c Call) {
		c.Dir = dir
		assert.Equal(t, want, names(c, file), c.Args)
	}

	for _, script := range []string{
		`cat .agent/hooks.json`, `: > .agent/x/../HOOKS.json`, `tee ~/.agent/hooks.json`, `tee "$HOME/.agent/hooks.json"`, `tee .agent/hoo"ks".json`,
		`cd .agent && tee hooks.json`, `tee .agent/*`, `tee .a*/h*.json`, `tee .agent/hooks.{json,x}`, `tee .agent/hooks.$x`, `tee linked/*.json`,
		`tee soft`, `: > hard`, `tee linked/hooks.json`, `dd of=.agent/hooks.json`, `curl -o.agent/hooks.json x`, `sudo sh -c ': > soft'`,
		`python -c "open('.agent/hooks.json', 'w')"`, "python <<E\nopen('.agent/hooks.json')\nE", `f=.agent/hooks.json; tee $f`,
		`cp other/hooks.json .agent`, `rm -r .agent`, `mv .agent x`, `find . -name hooks.json -delete`, `tee hooks.json 'unclosed`,
	} {
		check(true, shellCall(script))
	}
	for _, script := range []string{
		`git status`, `cat plain`, `cat hooks.json`, `cat other/hooks.json`, `cat .agent/hooks.json.bak`, `cat .agent/*.md`, `ls *`, `ls .agent`,
		`cat "$f"`, `cd src && ls`, `mv plain .`, `rm plain`, `git commit -m "add hooks"`,
	} {
		check(false, shellCall(script))
	}
	for args, want := range map[string]bool{
		`{"path":".agent/hooks.json"}`:                   true,
		`{"path":"soft"}`:                                true,
		`{"edits":[{"to":{"x":"linked/hooks.json"}}]}`:   true,
		`{"files":{".agent\/hooks.json":""}}`:            true,
		`{"cmd":["tee","hooks.json"],"workdir":"other"}`: true,
		`{"path":"a.md","text":"see .agent/hooks.json"}`: false,
		`{"path":"hooks.json"}`:                          false,
		`{}`:                                             false,
	} {
		check(want, Call{Tool: "any", Args: args})
	}
	check(true, call("apply_patch", "input", "*** Update File: .agent/hooks.json\n"))

	require.NoError(t, os.Remove(file))
	check(true, call("write", "path", "soft"))
}
