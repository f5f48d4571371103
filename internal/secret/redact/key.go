package redact

import "strings"

// A strength says how surely a name is that of a secret. The weaker the name,
// the more its value must look like one.
type strength uint8

const (
	ordinary strength = iota
	hinted            // a word such as "key" is in it: STRIPE_KEY, TOKEN_FOR_CI
	vague             // code uses the noun for other things too: token, auth
	firm              // password, api_key
)

// A noun is a word that ends the name of a secret. Its lists hold the words
// that may come just before it.
type noun struct {
	word     string
	strength strength
	after    string // if set, it names a secret only after one of these
	except   string // it names none after these
}

const (
	keyQualifiers = "api access secret private priv signing encryption master account auth " +
		"app client license session shared ssh subscription hmac jwt"
	passQualifiers = "db database user admin root smtp mail ftp ssh mysql pg redis proxy auth"

	// Cursors and the tokens of models and parsers are no secrets, and an agent
	// cannot turn a page without the former.
	plainTokens = "page next prev continuation pagination sync cancel cancellation idempotency resume " +
		"max per first last start end stop bos eos pad unk sep cls mask unexpected"
)

var nouns = [...]noun{
	{word: "password", strength: firm},
	{word: "passwords", strength: firm},
	{word: "passwd", strength: firm},
	{word: "passphrase", strength: firm},
	{word: "passcode", strength: firm},
	{word: "pass", strength: firm, after: passQualifiers + " key store require"},
	{word: "pwd", strength: firm, after: passQualifiers},
	{word: "psk", strength: firm},
	{word: "secret", strength: firm},
	{word: "key", strength: firm, after: keyQualifiers},
	{word: "keys", strength: vague, after: keyQualifiers},
	{word: "secrets", strength: vague},
	{word: "credential", strength: vague},
	{word: "credentials", strength: vague, except: "with"},
	{word: "authorization", strength: vague},
	{word: "auth", strength: vague},
	{word: "cookie", strength: vague},
	{word: "cookies", strength: vague},
	{word: "jwt", strength: vague},
	{word: "token", strength: vague, except: plainTokens},
	{word: "tokens", strength: vague, after: "api access auth refresh"},
}

const (
	// fillers may follow a noun without changing what is named, as in
	// SECRET_KEY_BASE. Any other word does, as in token_count.
	fillers = "value string data header base hash hex pem json confirm confirmation " +
		"old new prod production staging dev test live"

	// prefixes are written onto a noun with no break, as in PGPASSWORD.
	prefixes = "api access auth refresh secret private client app session bearer user db pg ssh " +
		"admin root master key store require"

	// switches before a noun make a name for a choice, as in hasPassword.
	switches = "no has is use show hide skip allow enable disable forgot"

	// hints and their denials may stand anywhere in a name.
	hints   = "key apikey secret token password passwd pass pwd credential credentials creds auth"
	denials = plainTokens + " id ids name file path url uri hash sha digest checksum fingerprint address arn " +
		"public pub publishable site host cache primary foreign partition sort row object routing dedup"
)

// SecretKey reports whether name is that of a secret, judging by its last
// whole words: api_key, apiKey and GITHUB_TOKEN are, but not max_tokens,
// token_count or author.
func SecretKey(name string) bool { return mentionsSecret(name) && nounStrength(name) != ordinary }

// strengthOf judges a name in any of the usual conventions.
func strengthOf(name string) strength {
	if !mentionsSecret(name) {
		return ordinary
	}
	if s := nounStrength(name); s != ordinary || !hasWord(name, hints) || hasWord(name, denials) {
		return s
	}
	return hinted
}

// mentionsSecret reports whether s holds the first letters of a noun or a
// hint. It dismisses nearly every name at little cost.
func mentionsSecret(s string) bool {
	for i := 0; i+3 <= len(s); i++ {
		switch string([]byte{s[i] | lowerBit, s[i+1] | lowerBit, s[i+2] | lowerBit}) {
		case "pas", "pwd", "psk", "sec", "key", "cre", "aut", "coo", "jwt", "tok":
			return true
		}
	}
	return false
}

// nounStrength judges a name by the noun that ends it.
func nounStrength(name string) strength {
	if strings.EqualFold(name, "PublicKeyToken") { // names a .NET assembly
		return ordinary
	}
	rest, word := cutLastWord(name)
	if refersToSecret(rest, word) {
		return ordinary
	}
	if listed(fillers, word) {
		rest, word = cutLastWord(rest)
	}
	for i := range nouns {
		n := &nouns[i]
		cut := len(word) - len(n.word)
		if cut < 0 || word[cut]|lowerBit != n.word[0] || !strings.EqualFold(word[cut:], n.word) {
			continue
		}
		before := word[:cut]
		if cut == 0 {
			_, before = cutLastWord(rest)
		} else if !listed(prefixes, before) {
			continue
		}
		if n.after != "" && !listed(n.after, before) || listed(n.except, before) || listed(switches, before) {
			return ordinary
		}
		return n.strength
	}
	return ordinary
}

// refersToSecret reports whether a name is that of a field which says where a
// secret is kept, as existingSecret and imagePullSecrets do.
func refersToSecret(rest, lastWord string) bool {
	return listed("secret secrets", lastWord) && (endsIn(rest, "pull tls cert external") || hasWord(rest, "existing"))
}

// A key is a name that a value is bound to.
type key struct {
	name     string
	strength strength
}

// keyOf keeps the end of a long name, since one key may have many values.
func keyOf(name string) key {
	const longest = 128
	name = name[max(len(name)-longest, 0):]
	return key{name, strengthOf(name)}
}

// endsIn reports whether the last word of name is in the list.
func endsIn(name, list string) bool {
	_, word := cutLastWord(name)
	return listed(list, word)
}

// hasWord reports whether any word of s is in the list.
func hasWord(s, list string) bool {
	for rest, word := cutLastWord(s); word != ""; rest, word = cutLastWord(rest) {
		if listed(list, word) {
			return true
		}
	}
	return false
}

// cutLastWord splits off the last word of a name in any of the usual
// conventions. Words are made of letters alone.
func cutLastWord(name string) (rest, word string) {
	end := skipBack(name, len(name), func(c byte) bool { return !isLetter(c) })
	start := skipBack(name, end, isLower)
	if start == end {
		start = skipBack(name, end, isUpper)
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return name[:start], name[start:end]
}

// listed reports whether word, in any case, is in a list of lower-case words
// with spaces between them.
func listed(list, word string) bool {
	for from := 0; word != ""; {
		i := strings.IndexByte(list[from:], word[0]|lowerBit)
		start, end := from+i, from+i+len(word)
		if i < 0 || end > len(list) {
			break
		}
		whole := (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ')
		if whole && strings.EqualFold(list[start:end], word) {
			return true
		}
		from = start + 1
	}
	return false
}
