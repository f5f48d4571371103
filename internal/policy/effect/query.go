package effect

import "strings"

// query adds the statements that text gives a database: in lower case, with
// no comments, with strings emptied, and with one space between words.
func (r *reader) query(text string) {
	var b strings.Builder
	flush := func() {
		if statement := strings.Join(strings.Fields(strings.ToLower(b.String())), " "); statement != "" {
			r.add(Effect{Kind: Query, Target: statement})
		}
		b.Reset()
	}
	for text != "" {
		switch {
		case text[0] == ';':
			flush()
			text = text[1:]
		case text[0] == '\'':
			_, text, _ = strings.Cut(text[1:], "'")
			b.WriteString("''")
		case strings.HasPrefix(text, "--"):
			_, text, _ = strings.Cut(text, "\n")
			b.WriteByte(' ')
		case strings.HasPrefix(text, "/*") && !strings.HasPrefix(text, "/*!"):
			_, text, _ = strings.Cut(text[2:], "*/")
			b.WriteByte(' ')
		case text[0] == '\\' && strings.TrimSpace(b.String()) == "": // a line for psql itself
			_, text, _ = strings.Cut(text, "\n")
		default:
			b.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
}
