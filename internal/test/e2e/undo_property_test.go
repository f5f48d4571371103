package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
)

// A randomProject has files of every kind, under awkward names.
type randomProject struct {
	*workspace
	rng   *rand.Rand
	kinds map[string]string // by the name of a file
	names []string
}

var fileKinds = []string{"changed", "staged", "untracked", "ignored", "clean"}

func newRandomProject(t *testing.T, rng *rand.Rand) *randomProject {
	p := &randomProject{workspace: newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)), rng: rng, kinds: map[string]string{}}
	stems := []string{"a", "with space", "new\nline", "naïve-日本語", "-rf", "it's", "100%", ".hidden", "[x]", "$y"}
	for i := range 15 {
		kind := fileKinds[i%len(fileKinds)]
		name := fmt.Sprintf("%s/%s%d.%s", oneOf(rng, "src", "src/deep", "src/deep/er", "my docs"), oneOf(rng, stems...), i, kind)
		p.kinds[name] = kind
		p.names = append(p.names, name)
	}
	p.git("init", "--quiet")
	p.write(".gitignore", "*.ignored\n")
	p.write("other", "another content")
	p.fill("clean", "changed")
	p.commit()
	p.fill("staged")
	p.git("add", "--all")
	for _, name := range p.named("changed") {
		p.write(name, p.read(name)+"more")
	}
	p.fill("untracked", "ignored")
	testenv.Symlink(t, oneOf(rng, "../other", "nowhere", "/"), p.path("src/link"))
	require.NoError(t, os.MkdirAll(p.path("src/empty"), 0o750))
	return p
}

func (p *randomProject) named(kinds ...string) []string {
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return !slices.Contains(kinds, p.kinds[name]) })
}

func (p *randomProject) fill(kinds ...string) {
	for _, name := range p.named(kinds...) {
		content := make([]byte, oneOf(p.rng, 0, 1, 100, 70_000))
		for i := range content {
			content[i] = byte(p.rng.Uint32())
		}
		p.write(name, string(content))
		require.NoError(p.t, os.Chmod(p.path(name), oneOf[fs.FileMode](p.rng, 0o600, 0o644, 0o664, 0o755, 0o700)))
	}
}

// A destruction is a call, and what it does, done in Go.
type destruction struct {
	tool, args string
	apply      func()
}

// destructions returns each way to lose the file, which is not as committed.
func (p *randomProject) destructions(file string) []destruction {
	quote := func(name string) string { return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'" }
	encode := func(args object) string {
		data, err := json.Marshal(args)
		require.NoError(p.t, err)
		return string(data)
	}
	shell := func(command string, apply func()) destruction {
		return destruction{"shell", encode(object{"command": command}), apply}
	}
	removeAll := func(names ...string) func() {
		return func() {
			for _, name := range names {
				p.remove(name)
			}
		}
	}
	overwrite := func() { p.write(file, "overwritten") }
	revert := func() {
		for _, name := range p.named("changed") {
			p.write(name, strings.TrimSuffix(p.read(name), "more"))
		}
	}
	dir, kind := path.Dir(file), p.kinds[file]
	return []destruction{
		shell("rm "+quote(file), removeAll(file)),
		shell("rm -rf "+quote(dir), removeAll(dir)),
		shell("cd "+quote(dir)+" && rm -f -- *."+kind+" .*."+kind, removeAll(file)),
		shell("find . -name '*."+kind+"' -delete", removeAll(p.named(kind)...)),
		shell("echo overwritten > "+quote(file), overwrite),
		shell("sed -i s/a/b/ "+quote(file), overwrite),
		shell("mv other "+quote(file), func() { require.NoError(p.t, os.Rename(p.path("other"), p.path(file))) }),
		shell("mv "+quote(dir)+" trash && rm -r trash", removeAll(dir)),
		shell("rm "+quote(file)+" && mkdir "+quote(file), func() {
			p.remove(file)
			p.write(file+"/inside", "made later")
		}),
		shell("git reset --hard", func() {
			revert()
			removeAll(p.named("staged")...)()
		}),
		shell("git checkout -- .", revert),
		shell("git clean -fdx", removeAll(append(p.named("untracked", "ignored"), "src/link", "src/empty")...)),
		shell("git rm -rf src 'my docs'", removeAll(p.named("clean", "changed", "staged")...)),
		{"Write", encode(object{"file_path": p.path(file), "content": "overwritten"}), overwrite},
		{"Edit", encode(object{"file_path": p.path(file), "old_string": "a", "new_string": "b"}), overwrite},
	}
}

func TestUndoBringsBackTheSameBytesAndModes(t *testing.T) {
	t.Parallel()
	for seed := range 30 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newRandomProject(t, rand.New(rand.NewPCG(uint64(seed), 0)))
			all := p.destructions(oneOf(p.rng, p.named("changed", "staged", "untracked", "ignored")...))
			d := all[seed%len(all)]
			before := treeOf(t, p.dir)

			tr := p.call(d.tool, d.args).WantRan(d.args)
			require.NotNil(t, tr.Copy, d.args)
			for _, name := range tr.Copy.Paths {
				require.NotEqual(t, "clean", p.kinds[name], "git has %q", name)
			}
			d.apply()
			after := treeOf(t, p.dir)
			require.NotEqual(t, before, after, d.args)

			preview := p.undo(hooks.UndoRequest{DryRun: true})
			require.Equal(t, after, treeOf(t, p.dir), "a dry run changes nothing")
			require.ElementsMatch(t, preview.Changes, p.undo(hooks.UndoRequest{}).Changes)
			require.Equal(t, before, treeOf(t, p.dir), d.args)
			require.Empty(t, p.undo(hooks.UndoRequest{}).Changes, "to undo twice is to undo once")
		})
	}
}
