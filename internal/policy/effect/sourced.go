package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/secret/dotenv"
)

// loadExported takes export $(grep -v '^#' .env | xargs) for what it is, a way to source
// the file. So it is the export that reads it.
func (r *reader) loadExported() {
	for i, c := range r.Commands {
		if c.Program != "export" || len(c.Given) == 0 || slices.ContainsFunc(c.Given, doesMoreThanFilter) {
			continue
		}
		source := r.listing.Commands[i].Source
		for j := range r.Effects {
			e := &r.Effects[j]
			inside := slices.Contains(c.Given, e.By) || e.By == nil && strings.Contains(source, "("+e.Source)
			if inside && e.Kind == Read && dotenv.IsFile(e.Target) {
				e.By, c.loads = c, true
			}
		}
	}
}

func doesMoreThanFilter(c *Command) bool {
	return c.redirected || !listed(c.Program, "cat grep egrep sed cut tr head tail xargs echo")
}

// sendSourced follows the values of a .env file that the call sources. If it goes on to
// use a variable and to contact another machine, the command that does so reads the file.
func (r *reader) sendSourced() {
	if !slices.ContainsFunc(r.Effects, isSourcedSecrets) || !slices.ContainsFunc(r.Commands, usesVariables) {
		return
	}
	i := slices.IndexFunc(r.Effects, func(e Effect) bool {
		return e.Kind == Fetch && e.Place == nil && !isLoopback(e.Target)
	})
	if i < 0 {
		return
	}
	sender := r.Effects[i]
	for _, e := range r.Effects {
		if isSourcedSecrets(e) {
			r.add(Effect{Kind: Read, Target: e.Target, By: sender.By, Source: sender.Source})
		}
	}
}

func isSourcedSecrets(e Effect) bool {
	sources := e.By != nil && (e.By.Program == "source" || e.By.Program == "." || e.By.loads)
	return sources && e.Place == nil && e.Kind == Read && dotenv.IsFile(e.Target)
}

func usesVariables(c *Command) bool {
	if c.loads {
		return false
	}
	isUnknown := func(word string) bool { return !shell.Known(word) }
	return slices.ContainsFunc(c.Line, isUnknown) || listed(c.Program, "env printenv set export declare envsubst")
}

func isLoopback(host string) bool {
	return host == "localhost" || host == "::1" ||
		strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
}
