package testsh

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/test/testenv"
)

var (
	shells   = []string{"sh", "bash"}
	programs = slices.Concat(shells, []string{"true", "false", "echo", "printf", "pwd"},
		slices.Collect(maps.Keys(utilities)))
)

// Wrap must come first in TestMain. If the binary was started under the name of a
// program, it plays that and exits. If not, it returns m with those programs on PATH.
func Wrap(m M) M {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	switch name := strings.TrimSuffix(strings.ToLower(filepath.Base(self)), ".exe"); {
	case slices.Contains(shells, name):
		os.Exit(runShell(os.Args[1:]))
	case slices.Contains(programs, name):
		os.Exit(runShell(append([]string{"-c", `"$@"`, name, name}, os.Args[1:]...)))
	}
	return withPrograms{m, self}
}

type withPrograms struct {
	M
	self string
}

func (m withPrograms) Run() int {
	dir, err := os.MkdirTemp("", "testsh")
	if err == nil {
		defer os.RemoveAll(dir)
		err = m.install(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.M.Run()
}

func (m withPrograms) install(dir string) error {
	// A link to the binary itself could not be removed while that runs.
	binary, err := os.ReadFile(m.self)
	if err != nil {
		return err
	}
	first := filepath.Join(dir, programs[0]+".exe")
	for _, name := range programs {
		if path := filepath.Join(dir, name+".exe"); path == first || os.Link(first, path) != nil {
			err = errors.Join(err, os.WriteFile(path, binary, 0o700))
		}
	}
	return errors.Join(err, os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")),
		os.Setenv(testenv.PlayedVariable, dir))
}
