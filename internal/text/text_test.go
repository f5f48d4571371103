package text_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/text"
)

func TestFoldAgreesWithEqualFold(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		folded := text.Fold(string(r))
		if !strings.EqualFold(folded, string(r)) || folded != text.Fold(string(unicode.SimpleFold(r))) {
			t.Fatalf("Fold(%U) = %q", r, folded)
		}
	}
}

func TestCutsFallOnCharacters(t *testing.T) {
	s := "가나다라마바사아자차카타"
	assert.Equal(t, s, text.Head(s, 12))
	assert.Equal(t, "가나다라…[cut]", text.Head(s, 10))
	assert.Equal(t, "…[cut]자차카타", text.Tail(s, 10))
	assert.Equal(t, "가나…[cut]카타", text.Ends(s, 10))
	assert.Equal(t, "a\uFFFD", text.Head("a\xff\xfe", 10))
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, `é 'a' \x1b[2J\n\u202e\u009b`, text.Printable("é 'a' \x1b[2J\n\u202e\u009b"))
}

func TestSuggest(t *testing.T) {
	known := []string{"command", "user:guard"}
	assert.Equal(t, ` (did you mean "command"?)`, text.Suggest("cmmand", known))
	assert.Equal(t, ` (did you mean "user:guard"?)`, text.Suggest("guerd", known))
	assert.Empty(t, text.Suggest("zebra", known))
}

func TestDecodeRoundTrip(t *testing.T) {
	for _, in := range []string{"{}", "\xef\xbb\xbf{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}"} {
		out, enc := text.Decode([]byte(in))
		assert.Equal(t, "{}", string(out))
		assert.Equal(t, in, string(enc.Encode(out)))
	}
}

func TestACutKeepsEachCharacterWhole(t *testing.T) {
	for _, character := range []string{"e\u0301", "👩‍👩‍👧", "🇰🇷"} {
		for limit := 20; limit < 30; limit++ {
			got := text.Ends(strings.Repeat(character, 16), limit)
			assert.Equal(t, text.Mark, strings.ReplaceAll(got, character, ""))
			assert.LessOrEqual(t, utf8.RuneCountInString(got), limit)
		}
	}
}
