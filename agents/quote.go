package agents

import "strings"

// quoteReferences makes each $NAME or ${NAME} of the names expand to one word,
// bare or in single quotes. The agent gets there by pasting the value into
// the command. Here the value stays out of the shell's text.
func quoteReferences(command string, names []string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(command); {
		c, n := command[i], 1
		switch {
		case c == '\\' && quote != '\'':
			n = min(2, len(command)-i)
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '$' && quote != '"':
			if n = max(1, referenceLength(command[i:], names)); n > 1 {
				leave := strings.Trim(string(quote), "\x00")
				out.WriteString(leave + `"` + command[i:i+n] + `"` + leave)
				i += n
				continue
			}
		}
		out.WriteString(command[i : i+n])
		i += n
	}
	return out.String()
}

func referenceLength(s string, names []string) int {
	for _, name := range names {
		if strings.HasPrefix(s, "${"+name+"}") {
			return len(name) + 3
		}
		if rest, ok := strings.CutPrefix(s, "$"+name); ok && (rest == "" || !isWordByte(rest[0])) {
			return len(name) + 1
		}
	}
	return 0
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
