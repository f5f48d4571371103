package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Diagnose returns why the process could not run, with the fix, or nil if it
// finds no reason. It starts nothing. The system's own errors mislead: a
// missing directory, a missing interpreter and a CRLF line end all read "no such
// file or directory".
func (s Spec) Diagnose() error {
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf(`the directory %s does not exist: create it or correct "dir"`, s.Dir)
	}
	program, err := s.Program()
	if err != nil {
		return err
	}
	info, err := os.Stat(program)
	switch {
	case err != nil:
		return fmt.Errorf("the program %s does not exist: restore it or correct the command", program)
	case info.IsDir():
		return fmt.Errorf("%s is a directory, not a program: correct the command", program)
	case !runnable(info):
		return fmt.Errorf("%s has no run bit: chmod +x it", program)
	}
	if err := s.diagnoseShebang(program); err != nil {
		return err
	}
	if script := s.script(); script != "" {
		if _, err := os.Stat(script); err != nil {
			return fmt.Errorf("the script %s does not exist: restore it or correct the command", script)
		}
	}
	return nil
}

func (s Spec) diagnoseShebang(program string) error {
	f, err := os.Open(program)
	if err != nil {
		return nil // a program may be run without being readable
	}
	defer f.Close()
	head := make([]byte, 256)
	n, _ := f.Read(head)
	if runtime.GOOS == "windows" && n > 0 && !runsOnWindows(program, head) {
		return fmt.Errorf("%s is not a program for Windows: if it is a script, "+
			"put its interpreter before it in the command", program)
	}
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	if bytes.HasPrefix(line, []byte("\xef\xbb\xbf#!")) {
		return fmt.Errorf("%s has a byte-order mark before its #!: save it without one", program)
	}
	line, ok := bytes.CutPrefix(line, []byte("#!"))
	words := strings.Fields(string(line))
	switch {
	case !ok || len(words) == 0:
		return nil
	case bytes.HasSuffix(line, []byte("\r")):
		return fmt.Errorf("%s has a CRLF after its #! line: save it with LF line ends", program)
	case filepath.Base(words[0]) == "env" && len(words) == 2 && !strings.HasPrefix(words[1], "-"):
		s.Argv = words[1:]
		_, err = s.Program()
	default:
		_, err = os.Stat(words[0])
	}
	if err != nil {
		return fmt.Errorf("%s needs the interpreter %s, which is missing: install it or correct the #! line",
			program, strings.Join(words, " "))
	}
	return nil
}

// runsOnWindows reports whether a file that begins with head is an executable or a batch file.
func runsOnWindows(program string, head []byte) bool {
	return bytes.HasPrefix(head, []byte("MZ")) ||
		slices.Contains([]string{".bat", ".cmd", ".com"}, strings.ToLower(filepath.Ext(program)))
}

// script returns the file that a well-known interpreter is told to run.
func (s Spec) script() string {
	name := strings.TrimRight(strings.TrimSuffix(filepath.Base(s.Argv[0]), ".exe"), "0123456789.")
	if !slices.Contains([]string{"sh", "bash", "dash", "zsh", "python", "node", "ruby", "perl", "php"}, name) {
		return ""
	}
	for _, word := range s.Argv[1:] {
		switch {
		case word == "-u" && name == "python":
		case strings.HasPrefix(word, "-") || name == "node" && filepath.Ext(word) == "":
			return "" // the flag may take code, and node completes file names
		default:
			return s.Abs(word)
		}
	}
	return ""
}

// Code returns the paths that may hold the code of the process: the program
// and the arguments that look like scripts. A log that the process is told to
// write is not among them.
func (s Spec) Code() []string {
	var paths []string
	if program, err := s.Program(); err == nil {
		paths = append(paths, program)
	}
	if script := s.script(); script != "" {
		paths = append(paths, script)
	}
	scripts := []string{
		".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts",
		".rb", ".pl", ".php", ".lua", ".jq", ".awk", ".ps1", ".jar",
	}
	for _, word := range s.Argv[1:] {
		if slices.Contains(scripts, filepath.Ext(word)) {
			paths = append(paths, s.Abs(word))
		}
	}
	return paths
}

// CheckWriters fails if other users could change the code or settings at path.
func CheckWriters(path string) error {
	if info, err := os.Stat(path); err == nil && othersCanWrite(info) {
		return fmt.Errorf("other users can write %s, and so run commands as you: chmod go-w it", path)
	}
	return nil
}
