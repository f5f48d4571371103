package dotenv

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/secret/redact"
)

var (
	unescapeQuoted = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\$`, `$`)
	escapeAsPython = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	escapeAsJSON   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

	// JavaScript's encodeURIComponent keeps these signs.
	keepMarks = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
)

// withSpellings returns the secrets, and the other ways in which a program may print them.
func withSpellings(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		for _, meant := range meanings(secret) {
			all = append(append(all, meant), encodings(meant)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// meanings returns what a secret may be to the program that has read it: without the
// escapes of quotes, of Compose or of a URL, or without Laravel's prefix.
func meanings(secret string) []string {
	decoded, _ := url.PathUnescape(secret) // empty if it is not from a URL
	meant := []string{
		secret, decoded, unescapeQuoted.Replace(secret),
		strings.ReplaceAll(secret, "$$", "$"), strings.TrimPrefix(secret, "base64:"),
	}
	slices.Sort(meant)
	return slices.DeleteFunc(slices.Compact(meant), func(s string) bool {
		return len(s) < redact.ShortestValue || redact.IsDummy(s)
	})
}

// encodings returns s as the common libraries write it in a URL, a string or a Compose file.
func encodings(s string) []string {
	inQuery := url.QueryEscape(s)
	if inQuery == s {
		return nil
	}
	inPath := strings.ReplaceAll(inQuery, "+", "%20")
	inJSON := asASCII(escapeAsJSON.Replace(s))
	inGoJSON, _ := json.Marshal(s) // a string always can be
	return []string{
		inQuery, inPath, keepMarks.Replace(inPath), strings.ReplaceAll(inPath, "%2F", "/"), url.User(s).String(),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), string(inGoJSON[1 : len(inGoJSON)-1]),
		escapeAsPython.Replace(s), strings.ReplaceAll(s, `\`, `\\`), strings.ReplaceAll(s, "$", "$$"),
	}
}

// asASCII escapes what is outside ASCII, as the JSON of Python and PHP does.
func asASCII(s string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}
