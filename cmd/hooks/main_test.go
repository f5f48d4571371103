package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/stretchr/testify/assert"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hooks": main, "answer": answer, "mcpserver": mcpServer})
}

// answer is a hook that needs no shell: answer EXIT [STDOUT [STDERR]], with
// Go's escapes in the texts.
func answer() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	for i, text := range os.Args[2:] {
		if unquoted, err := strconv.Unquote(`"` + text + `"`); err == nil {
			text = unquoted
		}
		fmt.Fprint([]io.Writer{os.Stdout, os.Stderr}[i], text)
	}
	code, _ := strconv.Atoi(os.Args[1])
	os.Exit(code)
}

// mcpServer answers each request with an empty result.
func mcpServer() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"content":[]}}`+"\n", rawjson.Field(lines.Text(), "id"))
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("USERPROFILE", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// Files come out of the archive with whatever the umask leaves.
			return filepath.WalkDir(env.WorkDir, func(path string, _ os.DirEntry, err error) error {
				if err == nil {
					err = os.Chmod(path, 0o700)
				}
				return err
			})
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs hooks, and wants that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("hooks", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("want exit status %s, got %v", args[0], err)
				}
			},
			// isjson wants stdout to be one JSON value.
			"isjson": func(ts *testscript.TestScript, _ bool, _ []string) {
				if !json.Valid([]byte(ts.ReadFile("stdout"))) {
					ts.Fatalf("stdout is not JSON")
				}
			},
			// takekey sets $KEY to the key of the ask that stderr tells of.
			"takekey": func(ts *testscript.TestScript, _ bool, _ []string) {
				_, rest, _ := strings.Cut(ts.ReadFile("stderr"), "hooks approve ")
				key, _, _ := strings.Cut(rest, "`")
				ts.Setenv("KEY", key)
			},
			// await FILE TEXT waits until the file holds the text.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
					if data, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(data), args[1]) {
						return
					} else if time.Now().After(deadline) {
						ts.Fatalf("%s never held %q", args[0], args[1])
					}
				}
			},
		},
	})
}

func TestColourIsForTerminalsOnly(t *testing.T) {
	device, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // a character device, as a terminal is
	assert.NoError(t, err)
	defer device.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = device

	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]string{"": "\x1b[31mdeny\x1b[0m", "1": "deny"} {
		t.Setenv("NO_COLOR", noColor)
		assert.Equal(t, want, newPrinter(false).paint("deny"))
	}
}
