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
	r.elsewhere = r.elsewhere && r.step.Inner
	switch {
	case c.root == nil:
	case r.elsewhere && c.listsVariables():
		r.add(Effect{Kind: Print, Target: printsEnviron})
	case c.program.prints == printsCredential && !c.redirected:
		r.add(Effect{Kind: Print, Target: printsCredential})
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
