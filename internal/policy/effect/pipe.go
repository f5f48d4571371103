package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// connect notes where the output of c goes, and whose it gets.
func (r *reader) connect(c *Command, step *shell.Step) {
	if step.Into >= 0 {
		outer := r.Commands[step.Into]
		outer.Given, c.consumed = append(outer.Given, c), !outer.shows()
	}
	if passesOn := c.isWrapper() && !c.root.has("find"); !passesOn && !c.shows() {
		for _, feeder := range r.feeders(c) {
			feeder.consumed = true
		}
	}
}

// maxFeeders bounds how far back in a pipeline data is traced.
const maxFeeders = 100

func (r *reader) feeders(c *Command) []*Command {
	return r.Commands[max(c.Fed.From, c.Fed.To-maxFeeders):c.Fed.To]
}

// shows reports whether c prints the text that it is given, in some form.
func (c *Command) shows() bool {
	return c.root != nil && !c.root.has("sums") &&
		(listed(c.root.prints, "echo printf input") || slices.ContainsFunc(c.root.operands, func(s slot) bool {
			return s.role == roleRead
		}))
}

// inheritDownloads finds whether c is fed a download, or is one.
func (r *reader) inheritDownloads(c *Command) {
	for _, feeder := range r.feeders(c) {
		c.host = cmp.Or(c.host, feeder.host)
	}
	for file, host := range r.downloads {
		if strings.HasSuffix(file, "bin/"+r.step.Words[0]) {
			r.add(Effect{Kind: Exec, Target: host})
		}
	}
}

func (r *reader) passDownloadsOn(c *Command, effects []Effect) {
	for _, e := range effects {
		if e.Kind == Write && !e.Moved {
			r.downloaded(e.Target, c.host)
		}
	}
	for _, file := range r.step.Files {
		r.downloaded(file, c.host)
	}
}
