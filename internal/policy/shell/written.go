package shell

import "mvdan.cc/sh/v3/syntax"

// Written returns [Listing.Written] for a script, without a look at the disk.
func Written(script string, programs Programs) []Command {
	l := Listing{Follower: wrappersOnly{programs}}
	l.AddScript(script)
	return l.Written
}

// wrappersOnly is a [Follower] that knows nothing of a program but what it wraps.
type wrappersOnly struct{ Programs }

func (w wrappersOnly) Run(step *Step) Launch         { return w.Unwrap(step.Words) }
func (wrappersOnly) Print(*Step) Stream              { return Stream{Text: Unknown} }
func (wrappersOnly) Open(string, Access, string)     {}
func (wrappersOnly) Reveal(string)                   {}
func (wrappersOnly) Set(string, string, string) bool { return false }
func (wrappersOnly) Interpret(*Guest, string)        {}
func (wrappersOnly) Execute(string)                  {}
func (wrappersOnly) Load(string) (string, bool)      { return "", false }

// addWritten adds c and the commands that it wraps to [Listing.Written]. The
// commands of a script that it wraps are added when that script is walked.
// The redirection stdin is nil if c reads a pipe, or inherits its input.
func (l *Listing) addWritten(c Command, stdin *syntax.Redirect, s scope) {
	if s.indirect || len(c.Words) == 0 || !l.spend(Size(c.Words)/copyDiscount, s) {
		return
	}
	c.Inner = s.inner
	c.Fed = l.top().fed
	c.Outputs = l.top().outputs
	c.Diverted = l.top().diverted
	l.Written = append(l.Written, c)

	if !namesProgram(c.Words[0]) {
		l.unclear(unknownProgram)
	}
	run := unwrap(c.Words, l.Follower)
	if run.Unsure {
		l.unclear(unknownLaunch)
	}
	if !showsCode(&run, stdin) {
		l.readsCode = true
		l.unclear(unknownScript)
	}
	for _, argv := range run.Commands {
		l.addWritten(Command{Words: argv}, stdin, s.below())
	}
}

// showsCode reports whether all that run gives a shell is written out, or is a
// plain file.
func showsCode(run *Launch, stdin *syntax.Redirect) bool {
	for _, script := range run.Scripts {
		if !Known(script) {
			return false
		}
	}
	switch {
	case run.File != "":
		return !isStream(run.File)
	case !run.Stdin:
		return true
	case stdin == nil:
		return false
	case isHere(stdin):
		return Known(asWritten.hereText(stdin))
	}
	return stdin.Op == syntax.RdrIn && !isStream(asWritten.unquote(stdin.Word, true))
}
