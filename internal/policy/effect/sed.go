package effect

import "strings"

// sed adds the effects of a script of sed: the files of its commands r and w, and
// the command of e.
func (r *reader) sed(script string) {
	for script != "" {
		command := script[0]
		script = script[1:]
		var argument string
		switch command {
		case '/':
			script = afterRegexp(script, '/')
		case '\\':
			_, script = cutRegexp(script)
		case 's', 'y':
			delimiter, replacement := cutRegexp(script)
			// Of the flags that follow, w reads as the command does, and e names no command.
			script = strings.TrimLeft(afterDelimiter(replacement, delimiter), "gpiImMe0123456789")
		case 'a', 'i', 'c':
			script = afterDelimiter(script, '\n')
		case '#':
			_, script, _ = strings.Cut(script, "\n")
		case ':', 'b', 't', 'T':
			script = strings.TrimLeftFunc(script, func(c rune) bool { return c != ';' && c != '\n' })
		case 'r', 'R':
			argument, script, _ = strings.Cut(script, "\n")
			r.file(strings.TrimSpace(argument), Effect{Kind: Read})
		case 'w', 'W':
			argument, script, _ = strings.Cut(script, "\n")
			r.file(strings.TrimSpace(argument), Effect{Kind: Write, Replaces: true})
		case 'e':
			argument, script, _ = strings.Cut(script, "\n")
			r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, argument), true
		case '{', '}', ';', '!', ',', '$', '~', '+', ' ', '\t', '\n':
		default:
			if strings.IndexByte("0123456789=dDFgGhHIlMnNpPqQxz", command) < 0 {
				return // a variable, or no script of sed
			}
		}
	}
}

// cutRegexp returns the delimiter that text starts with, and what follows the expression in it.
func cutRegexp(text string) (delimiter byte, rest string) {
	if text == "" {
		return 0, ""
	}
	return text[0], afterRegexp(text[1:], text[0])
}

// afterRegexp is like afterDelimiter, and also passes over one in brackets, as in [^/].
func afterRegexp(text string, delimiter byte) string {
	inBrackets := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inBrackets:
			inBrackets = c != ']'
		case c == delimiter:
			return text[i+1:]
		case c == '\\':
			i++
		case c == '[':
			inBrackets = true
		}
	}
	return ""
}

// afterDelimiter returns what follows the first delimiter that no backslash protects.
func afterDelimiter(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}
