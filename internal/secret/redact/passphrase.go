package redact

import "strings"

// This file finds an unquoted password of several words. NAME=a b c is such a
// line of a .env file, but to a shell it is a command, and whoever approves a
// command must see what it runs.

const (
	// programs often follow a variable that is set for them.
	programs = "sudo doas env exec eval time nohup timeout xargs command source sh bash zsh fish pwsh " +
		"make just task go cargo npm npx pnpm yarn bun deno node python pip uv uvx poetry pytest " +
		"ruby bundle rake rails " +
		"php composer perl java mvn gradle dotnet mix git gh glab docker podman kubectl helm terraform tofu pulumi " +
		"ansible aws az gcloud gsutil fly flyctl heroku vercel vault psql dropdb createdb mysql mysqldump mysqladmin " +
		"mariadb mongosh sqlcmd flyway liquibase alembic prisma migrate goose django flask restic borg rclone rsync " +
		"ssh sshpass scp curl wget rm rmdir mv cp dd shred truncate chmod chown kill killall pkill reboot shutdown " +
		"systemctl service crontab echo printenv cat ls find"

	// joiners make a sentence or an expression of a row of words.
	joiners = "a an the is are be was of to for in if or and not no else must should will await new"
)

// passphraseEnd returns the end of the value whose first word goes from start to
// end, if the rest of its line belongs to it. The name starts at name.
func (sc *scanner) passphraseEnd(k key, bound binding, name, start, end int) (stop int, ok bool) {
	s := within(sc.s, start, longestLogin)
	if k.strength != firm || end >= len(s) || !in(" ,", s[end]) || isGenerated(s[start:end]) {
		return 0, false
	}
	stop = skip(s, end, inHeader)
	if comment := strings.Index(s[end:stop], " #"); comment >= 0 {
		stop = end + comment
	}
	if !endsLine(sc.s[stop:]) {
		return 0, false
	}
	stop = skipBack(s, stop, isBlank)
	if !strings.Contains(s[end:stop], " ") || !sc.standsAlone(name) {
		return 0, false
	}
	switch bound {
	case setting, equals:
		return stop, k.name[0] != '-' && (sc.isVariableOption(name) || !readsAsCommand(s[end:stop]))
	case colon, spaced:
		value := s[start:stop]
		isPassphrase := endsIn(k.name, "password passphrase") && readsAsPassphrase(value)
		mayBeCode := bound == spaced && hasWord(value, joiners)
		return stop, k.name[0] != '-' && (isPassphrase || !mayBeCode && hasScrambledWord(value))
	}
	return 0, false
}

// standsAlone reports whether the setting at i has a line or an argument to itself.
func (sc *scanner) standsAlone(i int) bool {
	if isQuote(at(sc.s, i-1)) {
		return sc.isVariableOption(i)
	}
	return !sc.isCommand && startsLine(sc.s, i)
}

// isVariableOption reports whether the setting at i is quoted as in -e "NAME=a b".
func (sc *scanner) isVariableOption(i int) bool {
	if !isQuote(at(sc.s, i-1)) {
		return false
	}
	option, _ := fieldBefore(sc.s, i-1)
	if option == "-e" {
		return hasWord(sc.s[max(i-longestLogin, 0):i], "docker podman")
	}
	return option == "--env" || option == "--build-arg"
}

// readsAsCommand reports whether s, which follows a variable, may be a program
// and its arguments, or further settings.
func readsAsCommand(s string) bool {
	program, _, _ := strings.Cut(strings.TrimLeft(s, ", "), " ")
	return strings.ContainsAny(s, "/;|&<>$=(){}*~") || strings.Contains(s, " -") ||
		strings.ContainsAny(strings.TrimRight(program, "."), "._-") ||
		listed(programs, strings.TrimRight(program, "0123456789")) || clientOf(program).options != ""
}

// hasScrambledWord reports whether s is a row of words, and not code, of which one
// can only be a password.
func hasScrambledWord(s string) bool {
	if strings.ContainsAny(s, "()[]{}<>=;:/|,") {
		return false
	}
	for word := range strings.FieldsSeq(s) {
		if isScrambled(word) {
			return true
		}
	}
	return false
}

// readsAsPassphrase reports whether s is three or more words that make no sentence.
// With capitals and no digit at the end, they are more often the label of a form.
func readsAsPassphrase(s string) bool {
	isLabel := count(s, isUpper) > 0 && !isDigit(s[len(s)-1])
	return strings.Count(s, " ") >= 2 && all(s, func(c byte) bool { return isAlnum(c) || c == ' ' }) && !isLabel &&
		!hasWord(s, joiners) && !hasWord(s, keywords) && !hasWord(s, "password passphrase")
}
