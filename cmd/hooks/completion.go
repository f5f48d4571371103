package main

import (
	"embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/google/shlex"

	"github.com/hooks/hooks/internal/text"
)

//go:embed completion
var completionScripts embed.FS

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return `It completes commands, flags, hook ids, the keys of asks, sessions and copies.

Examples:

	eval "$(hooks completion bash)"    (in ~/.bashrc)
	eval "$(hooks completion zsh)"     (in ~/.zshrc, after compinit)
	hooks completion fish > ~/.config/fish/completions/hooks.fish`
}

func (c completionCmd) Run() error {
	script, err := completionScripts.ReadFile("completion/hooks." + c.Shell)
	if err == nil {
		_, err = os.Stdout.Write(script)
	}
	return err
}

// completeCmd is what the scripts call. It prints a line for each word that may stand at
// the cursor, with a tab before what it is. Where it prints none, the shell offers files.
type completeCmd struct {
	Line string `arg:"" help:"The command line, up to the cursor."`
}

func (c completeCmd) Run(a *app, parsed *kong.Context) error { //nolint:unparam // kong wants an error
	const cursor = "_" // so that a line which ends in a space has a last word
	words, err := shlex.Split(c.Line + cursor)
	if err != nil || len(words) < 2 {
		return nil //nolint:nilerr // inside quotes there is nothing to offer
	}
	at := position{command: parsed.Model.Node}
	for _, word := range words[1 : len(words)-1] {
		at.pass(word)
	}
	if at.file != "" {
		a.path, a.named = kong.ExpandPath(at.file), true
	}
	typed := strings.TrimSuffix(words[len(words)-1], cursor)
	for _, choice := range at.choices(a, typed) {
		// Ids come from files and from agents, and must not be able to write to the terminal.
		if strings.HasPrefix(choice.word, typed) && choice.word != "" && text.Printable(choice.word) == choice.word {
			fmt.Printf("%s\t%s\n", choice.word, text.Printable(strings.Join(strings.Fields(choice.about), " ")))
		}
	}
	return nil
}

// A position is a place in a command line.
type position struct {
	command *kong.Node
	args    int        // of the command, so far
	flag    *kong.Flag // whose value comes next
	file    string     // the value of --file
	pastEnd bool       // of the flags
}

// pass moves past a word.
func (p *position) pass(word string) {
	switch {
	case p.flag != nil:
		if p.flag.Name == "file" {
			p.file = word
		}
		p.flag = nil
	case p.pastEnd || word == "--":
		p.pastEnd = true
	case strings.HasPrefix(word, "-") && word != "-":
		name, value, hasValue := strings.Cut(word, "=")
		if p.flag = p.flagWithValue(name); p.flag != nil && hasValue {
			p.pass(value)
		}
	default:
		if i := slices.IndexFunc(p.command.Children, func(n *kong.Node) bool { return n.Name == word }); i >= 0 {
			p.command = p.command.Children[i]
		} else if word != "help" || p.command.Parent != nil {
			p.args++
		}
	}
}

func (p *position) flags() []*kong.Flag { return slices.Concat(p.command.AllFlags(true)...) }

// flagWithValue returns the flag that is spelled so, if it takes a value.
func (p *position) flagWithValue(spelled string) *kong.Flag {
	for _, flag := range p.flags() {
		if (spelled == "--"+flag.Name || spelled == "-"+string(flag.Short)) && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

// choices returns what may stand here, of which typed is the start.
func (p *position) choices(a *app, typed string) (choices []choice) {
	name, _, hasValue := strings.Cut(typed, "=")
	switch flag, args := p.flagWithValue(name), p.command.Positional; {
	case p.pastEnd:
	case p.flag != nil:
		return choicesFor(a, p.flag.Value)
	case flag != nil && hasValue:
		for _, value := range choicesFor(a, flag.Value) {
			choices = append(choices, choice{word: name + "=" + value.word, about: value.about})
		}
	case strings.HasPrefix(typed, "-"):
		for _, flag := range p.flags() {
			choices = append(choices, choice{word: "--" + flag.Name, about: flag.Help})
		}
	case p.args < len(args):
		return choicesFor(a, args[p.args])
	case len(args) > 0 && args[len(args)-1].IsCumulative():
		return choicesFor(a, args[len(args)-1])
	case p.args == 0:
		for _, command := range p.command.Children {
			if !command.Hidden {
				choices = append(choices, choice{word: command.Name, about: command.Help})
			}
		}
	}
	return choices
}
