package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/verdict"
)

func setHome(t *testing.T, home string) {
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
}

func TestPathPatterns(t *testing.T) {
	setHome(t, "/people/me")
	for _, tt := range []struct {
		pattern, path   string
		caught, allowed bool
	}{
		{".env", ".env", true, true},
		{".env", "src/../.env", true, true},
		{".env", "a/b/.env", true, true},
		{".env", "/proj//./.env", true, true},
		{".env", "/other/.env", true, false},
		{".env", ".ENV", true, false},
		{".env", ".env.example", false, false},
		{".env", "a.env", false, false},
		{"./.env", "a/.env", false, false},
		{"*.{pem,key}", "a/b.key", true, true},
		{"secrets", "a/secrets/b/c", true, false},
		{"secrets/", "a/secrets/b", true, true},
		{"proj", "a", false, false},
		{"src/**", "src", true, true},
		{"src/**", "src/a/b.go", true, true},
		{"src/**", "lib/src/a.go", false, false},
		{"src/**", "src2/a.go", false, false},
		{"src/**", "src/../../etc/passwd", false, false},
		{"src/**", "../proj/src/a", true, true},
		{"src/*", "src", false, false},
		{"src/*.go", "src/a/b.go", false, false},
		{"**/test/*.go", "a/test/b.go", true, true},
		{"**", "../x", true, false},
		{"./**", "../x", false, false},
		{".", "a/b", true, true},
		{"../next/**", "/next/a", true, true},
		{"/etc/**", "../etc/passwd", true, true},
		{"/etc/**", "etc/passwd", false, false},
		{"/etc/passwd", "/etc/passwd/", true, true},
		{"~/.ssh/**", "/people/me/.ssh/id", true, true},
		{"~/.ssh/**", "~/.ssh/id", true, true},
		{"./**", "~/.ssh/id", true, false},
		{"secrets/**", "~/../secrets/a", true, false},
		{"it's (1).txt", "it's (1).txt", true, true},
		{"**", ".", false, false},
		{"{a/b,c}", "a/b", true, true},
		{"app/[id]", "app/[id]", true, false},
		{"*", "/any/where", true, true},
	} {
		rules, c := []string{"read(" + tt.pattern + ")"}, call("read", "File_Path", tt.path)
		denied := policy(t, rules, nil, nil, verdict.Pass).Judge(c).Verdict
		allowed := policy(t, nil, nil, rules, verdict.Pass).Judge(c).Verdict
		assert.Equal(t, tt.caught, denied == verdict.Deny, "deny %+v", tt)
		assert.Equal(t, tt.allowed, allowed == verdict.Allow, "allow %+v", tt)
	}
}

func TestATildeNeedsAHome(t *testing.T) {
	setHome(t, "")
	_, err := Parse("read(~/.ssh/**)", "")
	assert.ErrorContains(t, err, "~ has no meaning here")
}

func TestPathsFromARoot(t *testing.T) {
	for pattern, want := range map[string]bool{"/a/**": true, "//ro[o]t/a/*": true, "//a/**": false, "a/**": false} {
		r, err := Parse("Read("+pattern+")", "/root")
		require.NoError(t, err)
		assert.Equal(t, want, r.Applies(call("read", "path", "/root/a/b")), pattern)
	}
}

func TestPathsThatCannotBeTold(t *testing.T) {
	expect(t, policy(t, []string{"read([a)"}, nil, nil, verdict.Allow), verdict.Ask, call("read", "path", "b"))
	p := policy(t, []string{"read(.env)"}, nil, []string{"read"}, verdict.Allow)
	expect(t, p, verdict.Ask, call("read", "path", ".env\x00.txt"))
	expect(t, p, verdict.Ask, call("read", "path", strings.Repeat("a/", 4096)))
	expect(t, p, verdict.Ask, Call{Tool: "read", Args: `{"path":[` + strings.Repeat(`"a",`, 1000) + `".env"]}`})
	expect(t, p, verdict.Deny, Call{Tool: "read", Args: `{"path":"a","files":["b",".env"]}`, Known: withKey(t, "read", "Files", "file_path")})
}

func TestPathsThroughLinks(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir := filepath.Join(top, "link")
	require.NoError(t, os.MkdirAll(filepath.Join(top, "proj", "src"), 0o700))
	testenv.Symlink(t, "proj", dir)
	testenv.Symlink(t, "../.env", filepath.Join(dir, "src", "dangling"))
	testenv.Symlink(t, top, filepath.Join(dir, "src", "out"))
	testenv.Symlink(t, "loop", filepath.Join(dir, "src", "loop"))
	p := policy(t, []string{"write(.env)"}, nil, []string{"write(src/**)"}, verdict.Pass)
	for path, want := range map[string]verdict.Verdict{
		"src/new/a.go":                         verdict.Allow,
		filepath.Join(top, "proj", "src", "a"): verdict.Allow,
		"src/dangling":                         verdict.Deny,
		"src/out/a":                            verdict.Pass,
		"src/out/../a":                         verdict.Pass,
		"src/loop":                             verdict.Ask,
	} {
		c := call("write", "path", path)
		c.Dir = dir
		expect(t, p, want, c)
	}
}

func TestARuleOnWritesOrEditsCatchesAPatch(t *testing.T) {
	t.Parallel()
	c := call("apply_patch", "input", "*** Begin Patch\n*** Delete File: .env\n*** End Patch")
	for text, want := range map[string]verdict.Verdict{"Write(.env)": verdict.Deny, "Edit(.env)": verdict.Deny, "Read(.env)": verdict.Pass} {
		expect(t, policy(t, []string{text}, nil, nil, verdict.Pass), want, c)
	}
}

func TestPatches(t *testing.T) {
	p := policy(t, []string{"apply_patch(.env)", "*(rm *)"}, nil, []string{"apply_patch(src/**)"}, verdict.Pass)
	for body, want := range map[string]verdict.Verdict{
		"*** Add File: src/a\n+rm x\n+*** Add File: .env": verdict.Allow,
		"*** Add File: src/a\n*** Delete File: b":         verdict.Pass,
		"*** Update File: src/a\n*** Move to: .env":       verdict.Deny,
		"  *** Delete File: src/../.env \r":               verdict.Deny,
		"no headers":                                      verdict.Ask,
	} {
		for _, key := range []string{"command", "input"} {
			expect(t, p, want, call("apply_patch", key, "*** Begin Patch\n"+body+"\n*** End Patch"))
		}
	}
}
