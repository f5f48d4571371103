package redact

import "strings"

// A client is a program that takes a password in an option whose name does not
// say so.
type client struct {
	options  string // with spaces between them
	after    string // what comes between a user, or a source, and the password
	attached bool   // the password counts only if no space comes before it
}

// clientOf returns the zero client for any other name.
func clientOf(program string) client {
	switch program {
	case "curl":
		return client{options: "-u -U --user --proxy-user", after: ":"}
	case "http", "https", "xh":
		return client{options: "-a --auth", after: ":"}
	case "smbclient", "rpcclient":
		return client{options: "-U --user", after: "%"}
	case "openssl":
		return client{options: "-pass -passin -passout", after: "pass:"}
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump",
		"7z", "7za", "rar", "unrar":
		return client{options: "-p", attached: true}
	case "login", "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport",
		"cqlsh", "cypher-shell":
		return client{options: "-p"}
	case "sqlcmd", "bcp", "zip", "unzip", "ipmitool",
		"mosquitto_pub", "mosquitto_sub": //nolint:misspell // the broker spells it so
		return client{options: "-P"}
	case "redis-cli", "valkey-cli":
		return client{options: "-a --pass"}
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return client{options: "-w"}
	}
	return client{}
}

// A command is a call of a client that has been read up to some point.
type command struct {
	client
	read   int
	quoted bool // whether that point is inside quotes
	isList bool // whether its words are the items of a list, in code or in YAML
}

// program notes the name from start to end if it is that of a client, or of
// a program that may print a password for one.
func (sc *scanner) program(start, end int) {
	s := sc.s
	sc.windowsCommand(start, end)
	if escapeAt(s, start-1) { // or else a directory of Windows ends there
		start++
		sc.windowsCommand(start, end)
	}
	name, isExe := strings.CutSuffix(s[start:end], ".exe")
	if name == "echo" || name == "printf" {
		sc.piped(end)
		return
	}
	c := clientOf(name)
	if c.options == "" || name == "login" && !followsRegistryClient(s, start) {
		return
	}
	isList := nextItem(s, end) > end
	if isList || at(s, end) == ' ' || isExe && at(s, end+quoteAt(s, end)) == ' ' {
		sc.command = command{client: c, read: end + quoteAt(s, end), isList: isList}
	}
}

// followsRegistryClient reports whether the "login" at i is a subcommand that
// takes a password. Options, each with one value at most, may come between.
func followsRegistryClient(s string, i int) bool {
	const programs, reach = "docker podman nerdctl buildah skopeo registry az oc cf", 128
	s = s[max(i-reach, 0):i]
	inWord := func(c byte) bool { return isPath(c) || in("=:~$", c) }
	for values := 0; s != "" && values < 2; {
		end := skipBack(s, len(s), func(c byte) bool { return !isAlnum(c) })
		start := skipBack(s, end, inWord)
		name := skipBack(s, end, isName)
		if escapeAt(s, name-1) {
			name++
		}
		if listed(programs, strings.TrimSuffix(s[name:end], ".exe")) {
			return values == 0
		}
		values++
		if at(s, start) == '-' {
			values = 0
		}
		s = s[:start]
	}
	return false
}

// nextItem returns where the next item of a list starts if one ends at i, or else i.
func nextItem(s string, i int) int {
	s = within(s, i, longestLogin)
	end := i + quoteAt(s, i)
	if end > i && at(s, end) == ',' {
		return skip(s, end+1, isSpace)
	}
	if dash := skip(s, end, isSpace); in("\r\n", at(s, end)) && strings.HasPrefix(s[dash:], "- ") {
		return dash + len("- ")
	}
	return i
}

// reaches reads on to i, and reports whether the command has not ended by then.
func (c *command) reaches(s string, i int) bool {
	for ; c.options != "" && c.read < i; c.read++ {
		b, continued := s[c.read], at(s, c.read-1) == '\\' || at(s, c.read-1) == '\r' && at(s, c.read-2) == '\\'
		switch {
		case isQuote(b):
			c.quoted = !c.quoted
		case c.isList && b == '\n':
			if next := at(s, skip(s, c.read+1, isBlank)); next != '-' && !isQuote(next) {
				c.client = client{}
			}
		case c.isList && (!c.quoted && in("])", b) || strings.HasPrefix(s[c.read:], "&&")):
			c.client = client{}
		case b == '\n' && !continued, !c.quoted && in("|;&", b) && !isAlnum(at(s, c.read+1)):
			c.client = client{}
		}
	}
	return c.options != ""
}

// option looks at the name from start to end, which starts with a dash.
func (sc *scanner) option(start, end int) {
	s, c := sc.s, &sc.command
	startsArgument := isBlank(at(s, start-1)) || c.isList && isQuote(at(s, start-1))
	if !startsArgument || !c.reaches(s, start) {
		return
	}
	n := c.optionLength(s[start:end])
	if n == 0 {
		return
	}
	value := start + n
	if at(s, value) == '=' {
		value++
	} else if !c.attached {
		value = skip(s, nextItem(s, value), isBlank)
	}
	from, to, _ := sc.argument(value)
	if isQuote(s[start-1]) && value <= end+1 { // the quotes are around the option too
		_, to, _ = sc.argument(start - 1)
		from = min(value, to)
	}
	if user, ok := strings.CutSuffix(s[from:to], ":"); ok && c.after == ":" && isGenerated(user) {
		sc.add(from, to-1) // a token in place of the user
	} else if i := strings.Index(s[from:to], c.after); i >= 0 && at(s, value) != '-' && !isPortMapping(s[from:to]) {
		from += i + len(c.after)
		sc.password(from+quoteAt(s[:to], from), to)
	}
	c.client = client{} // in "sshpass -p x ssh -p 22", the second is a port
}

// optionLength returns the length of the option for a password that name starts
// with, or 0. A short one may have its value attached, or end a group: -sSu.
func (c client) optionLength(name string) int {
	for option := range strings.SplitSeq(c.options, " ") {
		isShort := len(option) == len("-p")
		switch {
		case name == option, isShort && strings.HasPrefix(name, option):
			return len(option)
		case isShort && c.after == ":" && all(name[1:], isLetter) && name[len(name)-1] == option[1]:
			return len(name)
		}
	}
	return 0
}

// isPortMapping recognises the -p of "docker run --name mysql -p 3306:3306".
func isPortMapping(s string) bool {
	return strings.Contains(s, ":") && all(s, func(c byte) bool { return isDigit(c) || in(":.", c) })
}

// followsOption reports whether the next argument is the value of an option.
// One such as --auth may take none.
func followsOption(option key, next string) bool {
	return !strings.HasPrefix(next, "-") && (option.strength == firm || !isWords(next) || isGibberish(next))
}

// argument returns the extent of the word of a command at i, inside its quotes
// if it has any.
func (sc *scanner) argument(i int) (start, end int, quoted bool) {
	s := within(sc.s, i, longestLogin)
	if at(s, i) == '$' {
		i = unwrap(s, i)
	}
	if start, end, ok := piecesAt(s, i); ok && quoteAt(s, i) > 0 {
		return start, end, true
	}
	if start, end, ok := stringAt(s, i); ok {
		return start, end, true
	}
	end = skip(s, i, inField)
	if at(s, end-1) == ':' { // user:"password"
		if _, stop, ok := stringAt(s, end); ok {
			return i, stop, true
		}
	}
	return i, i + len(strings.TrimRight(s[i:end], ";)")), false
}
