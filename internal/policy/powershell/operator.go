package powershell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Names that stand for many in a path.
const (
	some = shell.GlobOne + shell.Glob // some of the names in a directory, or digits
	deep = shell.Glob + shell.Glob    // any number of directories
)

// derived returns a value of which nothing is known but that it was made from others.
func derived(from ...value) value {
	v := unknown()
	for _, w := range from {
		v.lost = v.lost || w.lost
	}
	return v
}

func (r *reader) unary(u *unary) value {
	v := r.eval(u.of)
	switch u.operator {
	case ",":
		return v
	case "-join":
		return anyOf(v.joined(""))
	case "++":
		r.Acts()
		r.assign(u.of, text(some), "")
		return value{}
	case "!", "-not":
		if is, known := v.truth(); known {
			return boolean(!is)
		}
		negated := unknown()
		if v.test.file != "" {
			negated.test = fileTest{v.test.file, !v.test.exists}
		}
		return negated
	}
	return derived(v)
}

func (r *reader) chain(c *chain) value {
	v := r.eval(c.operands[0])
	for i, operator := range c.operators {
		var right value
		if among(operator, "-and -or ??") {
			right = r.branches(true, func() value { return r.eval(c.operands[i+1]) }, func() value { return v })
		} else {
			right = r.eval(c.operands[i+1])
		}
		if operator == "-as" {
			r.convert(v, c.operands[i+1], c.span)
		}
		v = r.paid(r.apply(operator, v, right))
	}
	return v
}

func (r *reader) apply(operator string, left, right value) value {
	switch operator {
	case "+":
		return r.add(left, right)
	case "??":
		return right
	case "..":
		return text(some)
	case "-join":
		return left.cross(right, func(a, b []string) []string {
			if len(a)*shell.Size(b) > maxText/maxCases {
				return []string{shell.Unknown}
			}
			return []string{strings.Join(a, strings.Join(b, " "))}
		})
	case "-f":
		return left.cross(right, func(a, b []string) []string { return []string{format(strings.Join(a, " "), b)} })
	case "-and", "-or":
		// The right side has the cases of the left among its own.
		if is, known := left.truth(); known && is == (operator == "-or") {
			return boolean(is)
		}
		if is, known := right.truth(); known {
			return boolean(is)
		}
	case "-eq", "-ne", "-ieq", "-ine", "-case":
		a, aKnown := left.only()
		b, bKnown := right.only()
		isPlain := operator != "-case" || right.blocks == nil && !strings.EqualFold(b, "default") &&
			!strings.ContainsAny(b, `*?[^$\.|`)
		if aKnown && bKnown && isPlain {
			return boolean(strings.EqualFold(a, b) != strings.HasSuffix(operator, "ne"))
		}
	}
	if right.blocks != nil { // a test of a switch, or what -replace puts in
		r.runBlocks(right, nil, left)
	}
	return derived(left, right)
}

// add follows +, which joins texts, lists and tables. Of one item it is not known whether
// it is a list, so it is taken for a text unless it was written as one.
func (r *reader) add(left, right value) value {
	a, _ := left.only()
	_, notNumber := strconv.ParseFloat(a, 64)
	switch {
	case left.fields != nil:
		return left.or(right)
	case left.isList || left.isNull():
		sum := left.then(right)
		sum.isList = left.isList || right.isList
		return sum
	case notNumber == nil:
		return text(some)
	}
	return left.plus(right)
}

// format fills in the {0} of -f.
func format(pattern string, args []string) string {
	pieces := strings.Split(pattern, "{")
	if len(pieces)*shell.Size(args) > maxText/maxCases*16 {
		return shell.Unknown
	}
	for i, piece := range pieces[1:] {
		place, rest, _ := strings.Cut(piece, "}")
		pieces[i+1] = shell.Unknown + rest
		if n, err := strconv.Atoi(place); err == nil && n >= 0 && n < len(args) {
			pieces[i+1] = args[n] + rest
		}
	}
	return strings.Join(pieces, "")
}

// plainTypes holds those to which a cast does nothing but change a value.
const plainTypes = "string char int int32 int64 long double decimal bool boolean byte array object void datetime " +
	"timespan version guid uri regex xml hashtable ordered pscustomobject psobject math"

func (r *reader) cast(c *cast) value {
	r.eval(c.to)
	v := r.eval(c.of)
	if !among(c.to.name, plainTypes) {
		r.Acts()
	}
	switch c.to.name {
	case "void":
		return value{}
	case "ref": // whoever is given it may change the variable
		r.assign(c.of, v.or(unknown()), c.source)
	case "char":
		return v.mapped(func(item string) []string {
			if code, err := strconv.ParseInt(item, 0, 32); err == nil {
				item = character(int(code))
			}
			return []string{item}
		})
	case "string", "array", "object", "list", "arraylist", "hashtable", "ordered", "pscustomobject", "psobject",
		"uri", "fileinfo", "directoryinfo", "scriptblock":
		v.isList = v.isList || among(c.to.name, "array list arraylist")
		return v
	default:
		r.method("["+c.to.name+"]::new", []value{v}, c.span)
	}
	return derived(v)
}

// convert follows -as, which makes an object as a cast does.
func (r *reader) convert(v value, to node, at span) {
	t, isWritten := to.(*typeName)
	if !isWritten || !among(t.name, plainTypes) {
		r.Acts()
	}
	if isWritten {
		r.method("["+t.name+"]::new", []value{v}, at)
	}
}

// element returns v[index].
func element(v, index value) value {
	key, known := index.only()
	if v.fields != nil {
		return field(v, key, known)
	}
	n, err := strconv.Atoi(key)
	isLong := func(items []string) bool { return len(items) > 1 || v.isList }
	switch {
	case !slices.ContainsFunc(v.cases, isLong) && !slices.ContainsFunc(v.items(), isPattern):
		return derived(v) // a character of a text
	case err != nil || n < 0 || len(v.cases) != 1 || n >= len(v.cases[0]) || !shell.Known(strings.Join(v.cases[0], "")):
		return v.each()
	}
	v.cases, v.isList = [][]string{v.cases[0][n : n+1]}, false
	return v
}

func isPattern(item string) bool { return strings.Contains(item, shell.Glob) }

// field returns what a table holds under key, or if that is not known, under any.
func field(v value, key string, known bool) value {
	found, ok := v.fields[strings.ToLower(key)]
	switch {
	case known && ok && !v.opaque:
		return found
	case known && ok:
		return found.or(unknown())
	}
	return derived(v)
}
