package session

import (
	"slices"
	"strings"
	"time"
)

// An Origin is the way in which targets were vouched for.
type Origin string

// The origins.
const (
	FromPrompt   Origin = "prompt"
	FromResult   Origin = "result"
	FromApproval Origin = "approval"
)

// The bytes that the vouchers of each origin may take. They are apart, so that no flood
// of results can push the user's own words out.
const (
	promptRoom   = 128 << 10
	resultRoom   = 96 << 10
	approvalRoom = 32 << 10

	voucherOverhead = 96 // its JSON, but for the layer and the digests
)

func (o Origin) room() int {
	switch o {
	case FromPrompt:
		return promptRoom
	case FromResult:
		return resultRoom
	}
	return approvalRoom
}

// A Voucher holds what one event has vouched for, as digests.
type Voucher struct {
	From  Origin    `json:"from"`
	Layer string    `json:"layer,omitempty"` // whose rules it counts for; a prompt counts for all
	Time  time.Time `json:"time"`
	// Digests is a prompt with a digest in place of each word, or else a digest of each value.
	Digests string `json:"digests"`
}

// Prompt returns the voucher of a user's prompt, whose secrets mask takes out.
func Prompt(sessionID, prompt string, mask func(string) string, now time.Time) Voucher {
	const most = promptRoom * 3 / 4
	digests := digester(sessionID).words(mask(ends(prompt, most)))
	return Voucher{From: FromPrompt, Time: now.UTC(), Digests: ends(digests, most)}
}

// ends returns the whole words at the start and the end of s that fit in size bytes.
func ends(s string, size int) string {
	if len(s) <= size {
		return s
	}
	const spaces = " \t\n"
	head, tail := s[:size/2], s[len(s)-size/2:]
	head = head[:max(0, strings.LastIndexAny(head, spaces))]
	if i := strings.IndexAny(tail, spaces); i >= 0 {
		return head + " …" + tail[i:]
	}
	return head
}

// Values returns the voucher for targets that equal one of the values.
func Values(sessionID string, from Origin, layer string, values []string, now time.Time) Voucher {
	values = values[:min(len(values), from.room()*2/3/(digestLen+1))] // they leave room for earlier ones
	digests := make([]string, len(values))
	for i, value := range values {
		digests[i] = digester(sessionID).value(value)
	}
	return Voucher{From: from, Layer: layer, Time: now.UTC(), Digests: strings.Join(digests, " ")}
}

func (v Voucher) equal(w Voucher) bool {
	return v.From == w.From && v.Layer == w.Layer && v.Digests == w.Digests
}

func (v Voucher) size() int { return voucherOverhead + len(v.Layer) + len(v.Digests) }

// vouch adds v unless the session has the same, and reports whether it did. It forgets
// the oldest vouchers of that origin to make room.
func (s *State) vouch(v Voucher) bool {
	if v.Digests == "" || slices.ContainsFunc(s.Vouchers, v.equal) {
		return false
	}
	excess := v.size() - v.From.room()
	for _, old := range s.Vouchers {
		if old.From == v.From {
			excess += old.size()
		}
	}
	s.Vouchers = slices.DeleteFunc(s.Vouchers, func(old Voucher) bool {
		if old.From != v.From || excess <= 0 {
			return false
		}
		excess -= old.size()
		return true
	})
	s.Vouchers = append(s.Vouchers, v)
	return true
}

// vouches reports whether somebody has vouched for the text, as far as a layer is concerned.
func (s *State) vouches(d digester, layer, text string) bool {
	if !strings.ContainsFunc(text, isAlphanumeric) { // such as the * that may stand for all
		return false
	}
	words, value := d.words(text), d.value(text)
	return slices.ContainsFunc(s.Vouchers, func(v Voucher) bool {
		if v.From == FromPrompt {
			return strings.Contains(v.Digests, words)
		}
		return v.Layer == layer && strings.Contains(v.Digests, value)
	})
}
