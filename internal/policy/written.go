package policy

import (
	"cmp"
	"slices"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// written holds the commands and paths of a call, made ready for the pattern of a tool.
type written struct {
	*effect.Input
	shell *shell.Listing
	// commands holds what can catch the call. It starts with those of the listing, in order.
	commands []command
	paths    []target
	doubt    string // why they may not be all
}

// reading returns the one reading of the call, on which all rules are tried.
func (s *subject) reading() *effect.Reading {
	if s.read == nil {
		s.read = effect.Of(s.input())
	}
	return s.read
}

func (s *subject) written() *written {
	if s.text != nil {
		return s.text
	}
	w := &written{Input: s.input(), shell: &shell.Listing{}}
	if w.HasCommand {
		w.shell = s.reading().Listing
		w.addCommands()
	}
	w.doubt = cmp.Or(w.Doubt, w.shell.Unclear)
	if len(w.Paths) > 0 {
		w.addTargets(s.projectDir())
	}
	s.text = w
	return w
}

// addCommands adds each command that the call runs, in each of its spellings.
func (w *written) addCommands() {
	w.commands = make([]command, 0, len(w.shell.Commands))
	origin := ""
	for i := range w.shell.Commands {
		c := &w.shell.Commands[i]
		origin = cmp.Or(c.Source, origin)
		w.commands = append(w.commands, newCommand(c, origin))
	}
	// A variable may have another value than the one that the script suggests.
	origin = ""
	for i := range w.shell.Written {
		c := &w.shell.Written[i]
		origin = cmp.Or(c.Source, origin)
		// In PowerShell and cmd a command is listed by another name than it may be typed by.
		expands := slices.ContainsFunc(c.Words, func(word string) bool { return !shell.Known(word) })
		if expands || c.Language != shell.Bash {
			w.commands = append(w.commands, newCommand(c, origin))
		}
	}
	for _, c := range w.commands {
		if words := effect.WithoutGlobalOptions(c.Words); words != nil {
			short := &shell.Command{Words: words, Fed: c.Fed, Outputs: c.Outputs, Language: c.Language, Place: c.Place}
			w.commands = append(w.commands, newCommand(short, c.origin))
		}
	}
}

// allURLs returns the URLs that the tool is known or guessed to open.
func (w *written) allURLs() []string { return slices.Concat(w.URLs, w.GuessedURLs) }

// empty reports whether a pattern has nothing to be tried on.
func (w *written) empty() bool { return !w.HasCommand && len(w.paths) == 0 && w.URLs == nil }
