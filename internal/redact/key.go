package redact

import "strings"

// A noun is a word that ends the name of a secret. Its lists hold the words
// that may come just before it.
type noun struct {
	word   string
	after  string // if set, it names a secret only after one of these
	except string // it names none after these
}

const keyQualifiers = "api access secret private priv signing encryption master account auth " +
	"app client license session shared ssh subscription hmac jwt"

var nouns = [...]noun{
	{word: "password"},
	{word: "passwords"},
	{word: "passwd"},
	{word: "passphrase"},
	{word: "passcode"},
	{word: "pass", after: "db user admin root smtp mail ftp ssh mysql redis proxy auth key store"},
	{word: "pwd", after: "db user admin root smtp mail ftp ssh mysql redis proxy auth"},
	{word: "secret"},
	{word: "secrets"},
	{word: "credential"},
	{word: "credentials"},
	{word: "authorization"},
	{word: "auth"},
	{word: "cookie"},
	{word: "cookies"},
	{word: "jwt"},
	{word: "key", after: keyQualifiers},
	{word: "keys", after: keyQualifiers},
	{word: "tokens", after: "api access auth refresh"},
	// Cursors and the tokens of models and parsers are no secrets, and an
	// agent cannot turn a page without the former.
	{word: "token", except: "page next prev continuation pagination sync cancellation idempotency " +
		"max per first last start end stop bos eos pad unk unexpected"},
}

const (
	// fillers may follow a noun without changing what is named, as in
	// SECRET_KEY_BASE. Any other word does, as in token_count.
	fillers = "value string data header base hash hex pem json confirm confirmation " +
		"old new prod production staging dev test live"

	// prefixes are written onto a noun with no break, as in PGPASSWORD.
	prefixes = "api access auth refresh secret private client app session bearer user db pg ssh"
)

// SecretKey reports whether name is that of a secret, judging by its last
// whole words: api_key, apiKey and GITHUB_TOKEN are, but not max_tokens,
// token_count or author.
func SecretKey(name string) bool {
	rest, word := cutLastWord(name)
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
		return (n.after == "" || listed(n.after, before)) && !listed(n.except, before)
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
