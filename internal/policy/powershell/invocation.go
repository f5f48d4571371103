package powershell

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hooks/hooks/internal/policy/shell"
)

// options holds those of pwsh and powershell, in the order in which an abbreviation is tried on them.
var options = [...]struct {
	name, short string
	hasValue    bool
}{
	{"command", "c", false},
	{"commandwithargs", "cwa", false},
	{"file", "f", false},
	{"encodedcommand", "ec", true},
	{"executionpolicy", "ep", true},
	{"encodedarguments", "ea", true},
	{"windowstyle", "w", true},
	{"workingdirectory", "wd", true},
	{"version", "v", false},
	{"help", "?", false},
	{"interactive", "i", false},
	{"inputformat", "if", true},
	{"outputformat", "of", true},
	{"configurationname", "", true},
	{"configurationfile", "", true},
	{"custompipename", "", true},
	{"settingsfile", "", true},
	{"psconsolefile", "", true},
	{"noprofile", "", false},
	{"noprofileloadtime", "", false},
	{"nologo", "", false},
	{"noexit", "", false},
	{"noninteractive", "", false},
	{"login", "", false},
	{"sta", "", false},
	{"mta", "", false},
}

// optionOf returns the option that arg names, after a dash, two or a slash.
func optionOf(arg string) (name string, hasValue bool) {
	typed := strings.ToLower(strings.TrimLeft(shell.Show(arg), "-/–—―"))
	if typed == "" || len(typed) == len(shell.Show(arg)) {
		return "", false
	}
	for _, o := range options {
		if typed == o.short {
			return o.name, o.hasValue
		}
	}
	for _, o := range options {
		if strings.HasPrefix(o.name, typed) {
			return o.name, o.hasValue
		}
	}
	return "", false
}

// Invocation reads the arguments of pwsh or powershell. With no option before it, one
// takes an operand for a file and the other for a command, so its name decides.
func Invocation(args []string) shell.Launch {
	run := shell.Launch{Language: shell.PowerShell}
	for i := 0; i < len(args); i++ {
		name, hasValue := optionOf(args[i])
		rest := args[i+1:]
		switch {
		case args[i] == "-" || among(name, "command file") && slices.Equal(rest, []string{"-"}):
			run.Stdin = true
			return run
		case name == "command":
			run.Scripts = []string{strings.Join(rest, " ")}
			return run
		case name == "commandwithargs":
			run.Scripts = rest[:min(1, len(rest))]
			return run
		case name == "file" && len(rest) > 0:
			return withFile(run, rest)
		case name == "version" && len(rest) > 0 && strings.Trim(rest[0], "0123456789.") == "":
			i++
		case name == "version" || name == "help":
			return run
		case name == "" && isScriptName(args[i]):
			if slices.ContainsFunc(rest, func(word string) bool { return strings.ContainsAny(word, "\r\n;|&({>") }) {
				run.Scripts = []string{strings.Join(args[i:], " ")} // to powershell the rest is code
			}
			return withFile(run, args[i:])
		case name == "" && strings.HasPrefix(args[i], "-"):
			run.Unsure = true
		case name == "":
			run.Scripts = append(run.Scripts, strings.Join(args[i:], " "))
			return run
		case hasValue && len(rest) > 0:
			i++
			switch name {
			case "workingdirectory":
				run.Dir = strings.ReplaceAll(rest[0], `\`, "/")
			case "encodedcommand":
				run.Scripts = append(run.Scripts, encodedCommand(rest[0]))
			}
		}
	}
	run.Stdin = run.Scripts == nil
	return run
}

func isScriptName(word string) bool {
	return strings.HasSuffix(strings.ToLower(word), ".ps1") && !strings.ContainsAny(word, " \t\r\n;|&(")
}

func withFile(run shell.Launch, words []string) shell.Launch {
	run.File, run.Params = strings.ReplaceAll(words[0], `\`, "/"), words
	run.Unsure = run.Unsure || !shell.Known(run.File)
	return run
}

func encodedCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err != nil {
		return shell.Unknown
	}
	return fromUTF16(data)
}

func fromUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return printable(string(utf16.Decode(units)))
}
