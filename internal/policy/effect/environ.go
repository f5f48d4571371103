package effect

import "slices"

// Targets of [Print] that name no variable.
const (
	printsEnviron    = "environ"    // all the variables of a deployment
	printsCredential = "credential" // one that the program makes or fetches
)

// notePrinted adds the secrets that c prints. Those of this machine's environment can
// be masked by their values, and those of another environment cannot.
func (r *reader) notePrinted(c *Command) {
	switch {
	case c.root == nil:
	case r.elsewhere && c.listsVariables():
		r.add(Effect{Kind: Print, Target: printsEnviron})
	case c.mode().prints == printsCredential && !c.redirected:
		r.add(Effect{Kind: Print, Target: printsCredential})
	case c.Program == "cut" && c.keepsOnlyNames():
		for _, feeder := range r.feeders(c) {
			feeder.consumed = feeder.consumed || feeder.listsVariables()
		}
	default:
		r.elsewhere = r.elsewhere || c.program.environ
	}
}

// listsVariables reports whether c prints the whole of its environment.
func (c *Command) listsVariables() bool {
	if len(c.Words)+len(c.inner) > 0 {
		return false
	}
	doesMore := func(o Option) bool { return !listed(o.Names, "0 null p x") }
	return c.Program == "set" && c.Options == nil ||
		listed(c.Program, "env printenv export declare") && !slices.ContainsFunc(c.Options, doesMore)
}

// keepsOnlyNames reports whether c has the options of cut -d= -f1.
func (c *Command) keepsOnlyNames() bool {
	delimiter, fields := c.last("delimiter"), c.last("fields")
	return len(c.Options) == 2 && delimiter != nil && delimiter.Value == "=" && fields != nil && fields.Value == "1"
}

// usesEnviron reports whether the code takes its environment as a whole, as print(os.environ) does.
func (s *snippet) usesEnviron() bool {
	for i, t := range s.tokens {
		isEnviron := t.is("environ") || t.is("ENV") || t.is("env") && s.at(i-2).is("process")
		next := s.at(i + 1)
		isWalked := next.is(".") && listed(s.at(i+2).text, "items inspect to_h each")
		if isEnviron && (isWalked || listed(next.text, ") , \n")) {
			return true
		}
	}
	return false
}
