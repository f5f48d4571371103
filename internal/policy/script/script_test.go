package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

func TestOnlyTextInARegularFileIsRead(t *testing.T) {
	t.Parallel()
	dir := filepath.ToSlash(t.TempDir())
	long := strings.Repeat("echo line\n", MaxSize/5)
	for name, tt := range map[string]struct{ content, want string }{
		"script":    {"ls\r\n", "ls\n"},
		"program":   {"\x7fELF\x02\x01rm a\n", ""},
		"data":      {"rm a\n\x00\x00", ""},
		"installer": {long[:1000] + "ab\x00cd", long[:1000]},
		"long":      {long, long[:MaxSize/10*10]},
		"app.env":   {"A=1\n", ""},
	} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte(tt.content), 0o600))
		got, ok := new(Files).Read(dir + "/" + name)
		assert.Equal(t, tt.want, got, name)
		assert.Equal(t, tt.want != "", ok, name)
	}
}

// To open a FIFO would wait for a writer.
func TestAFIFOAndADeviceAreNotOpened(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "FIFOs")
	testenv.Need(t, "mkfifo")
	fifo := filepath.Join(t.TempDir(), "x.sh")
	require.NoError(t, exec.Command("mkfifo", fifo).Run())
	for _, name := range []string{fifo, "/dev/zero", filepath.Dir(fifo)} {
		_, ok := new(Files).Read(name)
		assert.False(t, ok, name)
	}
}

// The recipes only print, and make -n does not even run them.
func TestMakeAgreesWithTheRealOne(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "GNU make")
	testenv.Need(t, "make")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/Makefile", []byte(`
A = $(B) late
B := one.c sub/two.c
B += three.h
C ?= default
override D = kept
ifneq (,$(findstring two,$(B)))
E = found
endif
ifndef NOT_SET_ANYWHERE
F = unset
endif
greet = hello $(1) and $(2)
.PHONY: all vars text
all: vars text gen.out
	echo $@ $< $^
vars: C = own
vars:
	echo $(A) $(C) $(D) $(E) $(F) $$x ${B:.c=.o} \# $(MAKECMDGOALS)
text: vars
	echo $(patsubst %.c,o/%.o,$(filter %.c,$(B))) $(dir $(B)) $(notdir $(B)) $(basename $(B))
	echo $(word 2,$(B)) $(lastword $(B)) $(subst .,-,$(B)) $(addsuffix !,a b) $(call greet,a,b)
	echo $(foreach x,a b,<$(x)>) $(if $(NOT_SET_ANYWHERE),y,n) $(or ,b) $(and a,b) $(wildcard Makefile none)
%.out: Makefile
	echo $* $< $(@D)
`), 0o600))
	for _, args := range [][]string{nil, {"text", "C=given", "D=given"}, {"sub/a.out", "vars"}} {
		gnu := exec.Command("make", append([]string{"-n"}, args...)...)
		gnu.Dir, gnu.Env = dir, []string{}
		want, err := gnu.Output()
		require.NoError(t, err)

		var got strings.Builder
		run := Run{Files: new(Files), Dir: dir, Variable: func(string) (string, bool) { return "", false }}
		for _, x := range run.Make(Make{Operands: args}) {
			got.WriteString(x.Text + "\n")
		}
		assert.Equal(t, strings.Fields(string(want)), strings.Fields(got.String()), args)
	}
}
