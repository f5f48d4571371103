package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// leftOf returns where the first visible copy of a word is drawn in an element.
func (p *tab) leftOf(selector, word string) float64 {
	p.t.Helper()
	return await[float64](p, fmt.Sprintf(`((e, word) => {
		const texts = e && document.createTreeWalker(e, NodeFilter.SHOW_TEXT);
		while (texts?.nextNode()) {
			const at = texts.currentNode.data.indexOf(word), range = new Range();
			if (at < 0) continue;
			range.setStart(texts.currentNode, at), range.setEnd(texts.currentNode, at + word.length);
			return range.getBoundingClientRect().left;
		}
	})(%s, %s)`, finding(selector, word), literal(word)))
}

func TestOperandsAreDrawnInTheirOrder(t *testing.T) {
	h := newHost(t, gate(`{"ask": ["shell"]}`))
	p := h.open("approvals")
	for _, tc := range [][3]string{{"אבג", " ", "דהו"}, {"مصدر", " ", "هدف"}, {"ספר", "/", "דף"}, {"קובץ", " ", "2024"}, {"١٢", ">", "٣٤"}} {
		args := card(h.ask("s", "shell", shell("cp "+tc[0]+tc[1]+tc[2]))) + " .args dd"
		assert.Less(t, p.leftOf(args, tc[0]), p.leftOf(args, tc[2]), tc)
	}
	p.click("#tabs a", "Activity")
	assert.Less(t, p.leftOf(".record .line", "אבג"), p.leftOf(".record .line", "דהו"))
}

func TestASentenceRunsInItsOwnDirection(t *testing.T) {
	h := newHost(t, gate(`{"ask": ["mail"]}`))
	p := h.open("approvals")
	for text, isSentence := range map[string]bool{
		"שלום עולם":                 true,
		"הזמנה A7 שלום עולם B8.":    true,
		"היי\n\n1. שלום עולם, תודה": true,
		"שלום/עולם":                 false,
		"אב; cp שלום עולם":          false,
		"אב גד\ncp שלום עולם":       false,
	} {
		args := card(h.ask("s", "mail", `{"body":`+literal(text)+`}`)) + " .args dd"
		assert.Equal(t, isSentence, p.leftOf(args, "שלום") > p.leftOf(args, "עולם"), text)
	}

	ask := card(h.ask("s", "mail", `{"to":"kim","body":"אחת שתיים שלוש"}`))
	p.click(ask+" button", "Edit")
	p.fill(".editor .field:nth-child(2) textarea", "אחת ארבע שלוש")
	assert.Greater(t, p.leftOf(".lines.added", "אחת"), p.leftOf(".lines.added", "ארבע"))
	assert.Greater(t, p.leftOf(".lines.added", "ארבע"), p.leftOf(".lines.added", "שלוש"))
	p.click("#tabs a", "Activity")
	assert.Greater(t, p.leftOf(".record .line", "אחת"), p.leftOf(".record .line", "שלוש"))
}

func TestOnlyWhatHidesSomethingGetsABadge(t *testing.T) {
	h := newHost(t, gate(`{"ask": ["note"]}`))
	p := h.open("approvals")
	for text, badges := range map[string][]string{
		"می\u200cخواهم":                         nil,
		"👩\u200d💻 ❤\ufe0f 1\ufe0f\u20e3":        nil,
		"山田\u3000太郎":                            nil,
		"pay\u200cpal":                          {"U+200C"},
		"rm a\u3000b":                           {"U+3000"},
		"echo 山田\u3000# x":                      {"U+3000"},
		"👩\U000e0041 ❤\ufe0f\ufe0f":             {"U+E0041", "U+FE0F"},
		"می\u200c\u200cخواهم \u202egpj\u00a0ok": {"U+200C×2", "U+202E", "U+00A0"},
	} {
		key := h.ask("s", "note", `{"text":`+literal(text)+`}`)
		p.sees(card(key))
		p.lists(card(key)+" .args .hidden-char", badges...)
	}
}

func TestOnlyTheWordsThatAHookChangedAreMarked(t *testing.T) {
	var lines []string
	for i := range 18 {
		lines = append(lines, fmt.Sprint("echo step", i))
	}
	script := strings.Join(lines, "\n")
	edited := strings.NewReplacer("step1\n", "first\n", "echo step16", "printf step16").Replace(script)
	h := newHost(t, `{"audit": {}}`)
	hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Tidy"}, hookstest.Rewrite(shell(edited)))
	h.call("s", "shell", shell(script))

	p := h.open("activity")
	p.click(".record .summary", "echo first")
	p.lists(".lines.removed", "echo step1", "echo step16")
	p.lists(".lines:not(.removed)", lines[0], "echo first", strings.Join(lines[2:16], "\n"), "printf step16", lines[17])
	p.lists(".detail del, .detail ins", "step1", "first", "echo", "printf")
}
