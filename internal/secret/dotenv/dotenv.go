// Package dotenv finds the values of the secrets in a project's .env files and in an
// environment, so that they can be masked where no name or form gives them away.
package dotenv

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/secret/redact"
)

const quotes = `"'` + "`"

// A variable is a name with one reading of its value.
type variable struct{ name, value string }

// InEnvironment returns the secrets in a list such as [os.Environ] gives, in
// each way that a program may print them.
func InEnvironment(environ []string) []string {
	variables := make([]variable, len(environ))
	for i, pair := range environ {
		variables[i].name, variables[i].value, _ = strings.Cut(pair, "=")
	}
	return withSpellings(secretsOf(variables, false))
}

// InFile returns the secrets in the text of a .env file.
func InFile(text string) []string { return secretsOf(parse(text), true) }

// secretsOf leaves out a password that is also another setting, as that of a local
// database is often its name. Masking it would hide that word everywhere.
func secretsOf(variables []variable, byLooksToo bool) (secrets []string) {
	plain := map[string]bool{}
	for _, v := range variables {
		found := redact.SecretsOfVariable(v.name, v.value)
		if len(found) == 0 && byLooksToo && redact.LooksGenerated(v.name, v.value) {
			found = []string{v.value}
		}
		if len(found) == 0 && namesThing(v.name) {
			plain[v.value] = true
		}
		secrets = append(secrets, found...)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return plain[secret] })
}

// namesThing reports whether a variable holds what something is called.
func namesThing(name string) bool {
	last := strings.ToUpper(name[strings.LastIndexByte(name, '_')+1:])
	return slices.Contains([]string{"USER", "USERNAME", "NAME", "DB", "DATABASE", "HOST", "ENV"}, last)
}

// parse returns the variables of a file. Programs disagree on quotes, comments and
// escapes, and give up at a line that they cannot read. So a value comes in each way
// that one may read it, and a bad line costs no other.
func parse(text string) (variables []variable) {
	var open variable // its quote has not been closed yet, and its value is that quote
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if open.value != "" {
			part, _, closed := strings.Cut(line, open.value)
			if !strings.HasPrefix(part, "-----") { // which any key has
				variables = append(variables, variable{open.name, part})
			}
			if closed {
				open = variable{}
			}
		}
		name, value, ok := cutAssignment(line)
		if !ok {
			continue
		}
		if quote := value[:1]; strings.ContainsAny(quote, quotes) && !strings.Contains(value[1:], quote) {
			open, value = variable{name, quote}, value[1:]
		}
		for _, reading := range readings(value) {
			variables = append(variables, variable{name, reading})
		}
	}
	return variables
}

// cutAssignment also reads one that is commented out, as that is often a live key.
func cutAssignment(line string) (name, value string, ok bool) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "# \t"), "export ")
	i := strings.IndexAny(line, "=:")
	if i < 0 {
		return "", "", false
	}
	name, value = strings.TrimSpace(line[:i]), strings.TrimSpace(line[i+1:])
	return name, value, name != "" && value != "" && !strings.ContainsAny(name, " \t\"'{")
}

func readings(value string) []string {
	if value == "" {
		return nil
	}
	if quote := value[:1]; strings.ContainsAny(quote, quotes) {
		toFirst, _, _ := strings.Cut(value[1:], quote)
		toLast := value[1:max(strings.LastIndex(value, quote), 1)]
		if !strings.HasSuffix(toFirst, `\`) {
			return []string{toFirst}
		}
		return []string{toLast}
	}
	beforeComment, _, _ := strings.Cut(value, " #")
	beforeHash, _, _ := strings.Cut(value, "#")
	return slices.Compact([]string{strings.TrimSpace(beforeComment), strings.TrimSpace(beforeHash)})
}
