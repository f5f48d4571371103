package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Spec describes a process.
type Spec struct {
	Argv []string
	Dir  string // absolute

	// Inherit selects the host's variables that the process gets. Env, a
	// list of NAME=value, is set over them, the last of a name winning.
	Inherit func(name string) bool
	Env     []string

	// Scripts returns the absolute paths that may hold the process's code.
	// A process that was started ahead of a call is stale when one changes.
	Scripts func() []string

	// DiesWithHost has the process and its descendants killed if the host dies
	// while it runs. That works on Linux and Windows.
	DiesWithHost bool

	// Pending is asked when the process has exited and a child still holds its
	// stdout or, with AnswersOnStderr, its stderr. If it reports true, they are
	// read to their end, for as long as the context lasts. It may be nil.
	Pending         func(exit int, stdout, stderr string) bool
	AnswersOnStderr bool
}

// Basic reports whether a variable is one that any program may need and that
// holds no secret.
func Basic(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH",
		"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)":
		return true
	}
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_")
}

// Listed reports whether one of the names or globs selects a variable.
func Listed(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(envKey(glob), envKey(name))
		return ok
	})
}

// Environ returns the whole environment of the process.
func (s Spec) Environ() []string {
	all := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !s.Inherit(envName(pair)) })
	for _, pair := range s.Env {
		name := envKey(envName(pair))
		all = append(slices.DeleteFunc(all, func(old string) bool { return envKey(envName(old)) == name }), pair)
	}
	return all
}

// Getenv returns the value that the process would see for a variable.
func (s Spec) Getenv(name string) (string, bool) {
	for _, pair := range slices.Backward(s.Env) {
		if key, value, _ := strings.Cut(pair, "="); envKey(key) == envKey(name) {
			return value, true
		}
	}
	if !s.Inherit(name) {
		return "", false
	}
	return os.LookupEnv(name)
}

func envName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// Abs resolves a path from the directory of the process.
func (s Spec) Abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// Program finds the file that Argv[0] names, on the PATH of the process.
func (s Spec) Program() (string, error) {
	name := s.Argv[0]
	if filepath.Base(name) != name {
		// LookPath adds the extension on Windows. Starting the file tells
		// best what else may be wrong with it.
		found, _ := exec.LookPath(s.Abs(name))
		return cmp.Or(found, s.Abs(name)), nil
	}
	search, _ := s.Getenv("PATH")
	for _, dir := range filepath.SplitList(search) {
		if filepath.IsAbs(dir) {
			if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return found, nil
			}
		}
	}
	if _, err := os.Stat(s.Abs(name)); err == nil {
		return "", fmt.Errorf("the program %q is not on PATH: write ./%s for the one in %s", name, name, s.Dir)
	}
	return "", fmt.Errorf("the program %q is not on PATH: install it or give its path", name)
}

// Shell returns the command line that runs a script: in bash where there is
// one, since scripts in the wild use its syntax, else in sh.
func Shell(script string) []string {
	for _, name := range []string{"bash", "sh"} {
		if found, err := exec.LookPath(name); err == nil {
			return []string{found, "-c", script}
		}
	}
	if runtime.GOOS == "windows" {
		return []string{"sh", "-c", script} // which fails with the advice to install it
	}
	return []string{"/bin/sh", "-c", script}
}

func (s Spec) start(files []*os.File, sys *syscall.SysProcAttr) (*os.Process, error) {
	program, err := s.Program()
	if err != nil {
		return nil, err
	}
	if err := checkArgv(program, s.Argv); err != nil {
		return nil, err
	}
	attr := &os.ProcAttr{Dir: s.Dir, Env: s.Environ(), Files: files, Sys: sys}
	// A script that was just written is busy until every process that was
	// forked meanwhile has let go of the writer's descriptor.
	for pause := time.Millisecond; ; pause *= 2 {
		child, err := os.StartProcess(program, s.Argv, attr)
		if err == nil {
			return child, nil
		}
		if errors.Is(err, syscall.ENOEXEC) {
			return nil, cmp.Or(s.Diagnose(),
				fmt.Errorf("%s is not a program for this machine: if it is a script, start it with a #! line", program))
		}
		if !errors.Is(err, syscall.ETXTBSY) || pause > 100*time.Millisecond {
			return nil, cmp.Or(s.Diagnose(), fmt.Errorf("it cannot start: %w", err))
		}
		time.Sleep(pause)
	}
}

func (s Spec) equal(t Spec) bool {
	return s.Dir == t.Dir && slices.Equal(s.Argv, t.Argv) && slices.Equal(s.Env, t.Env)
}

// A stamp is the state of the files that a process was started from.
type stamp map[string]os.FileInfo

func (s Spec) stamp() stamp {
	st := stamp{}
	for _, name := range s.Scripts() {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			st[name] = info
		}
	}
	return st
}

func (st stamp) changed() bool {
	for name, old := range st {
		now, err := os.Stat(name)
		if err != nil || !os.SameFile(old, now) || !old.ModTime().Equal(now.ModTime()) || old.Size() != now.Size() ||
			old.Mode() != now.Mode() {
			return true
		}
	}
	return false
}
