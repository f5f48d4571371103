package rawjson

// An Outline is the top level of a JSON text, with every nested value and every
// long string left empty. It finds the names and ids in a message that cannot be
// kept or parsed, wherever they stand, so that it can still be answered.
type Outline struct {
	text            []byte
	depth           int
	quoted, escaped bool
	opened          int // where in text the string under way starts
}

const (
	maxOutline       = 16 << 10
	maxOutlineString = 1 << 10
)

// OutlineOf returns the [Outline] of a whole text.
func OutlineOf(text string) string {
	var o Outline
	o.Add(text)
	return o.String()
}

// String returns the outline of the text so far, which is cut off at 16 KiB.
func (o *Outline) String() string { return string(o.text) }

// Add takes the next part of the text.
func (o *Outline) Add(part string) {
	for i := 0; i < len(part) && len(o.text) < maxOutline; i++ {
		c, keep := part[i], o.depth <= 1
		long := o.quoted && len(o.text)-o.opened > maxOutlineString
		switch {
		case o.escaped:
			o.escaped, keep = false, keep && !long
		case o.quoted && c == '"':
			o.quoted = false
			if long {
				o.text = o.text[:o.opened+1]
			}
		case o.quoted:
			o.escaped, keep = c == '\\', keep && !long
		case c == '"':
			o.quoted, o.opened = true, len(o.text)
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
			keep = o.depth <= 1
		case c <= ' ':
			keep = false
		}
		if keep {
			o.text = append(o.text, c)
		}
	}
}
