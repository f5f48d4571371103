// Package verdict has the one type for what a hook, a rule or a gate decides.
package verdict

import "fmt"

// A Verdict is what was decided about an action. A greater one beats a lesser.
type Verdict uint8

// The verdicts.
const (
	None  Verdict = iota // none was delivered
	Pass                 // no objection, and no approval
	Allow                // approved
	Ask
	Deny
)

var names = [...]string{"none", "pass", "allow", "ask", "deny"}

// String returns "none", "pass", "allow", "ask" or "deny".
func (v Verdict) String() string {
	if int(v) >= len(names) {
		return fmt.Sprintf("Verdict(%d)", uint8(v))
	}
	return names[v]
}

// MarshalText writes v as [Verdict.String] does.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what [Verdict.MarshalText] wrote.
func (v *Verdict) UnmarshalText(b []byte) error {
	for i, name := range names {
		if name == string(b) {
			*v = Verdict(i)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of pass, allow, ask, deny and none", b)
}
