package limit

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// maxSlots bounds the amounts that a sum over a duration remembers apart.
const maxSlots = 500

// An amount is a part of a sum. It is a decimal and no float, so that ten times 0.1 is 1.
type amount struct {
	Value string `json:"value"`
	Time  int64  `json:"time,omitempty"` // in a window, as Unix milliseconds
}

func (a amount) value() *big.Rat {
	value, _ := new(big.Rat).SetString(a.Value)
	return value
}

func (a amount) isDamaged() bool { return a.value() == nil || a.value().Sign() < 0 }

// Decimal returns the number that was written where a float was read, or nil if f is not finite.
func Decimal(f float64) *big.Rat { return amount{Value: strconv.FormatFloat(f, 'g', -1, 64)}.value() }

func formatAmount(value *big.Rat) string {
	digits, _ := value.FloatPrec() // a sum of decimals is exact
	return value.FloatString(digits)
}

func (l *Limit) setSum(spec Spec) error {
	l.Sum, l.Max = spec.Sum, Decimal(spec.Max)
	switch {
	case spec.Sum == "":
		return errors.New(`"max" needs a "sum", such as "args.amount": to count calls, write "calls"`)
	case spec.Calls != 0 || spec.Same:
		return errors.New(`"sum" cannot go with "calls" or "same": write a rule for each`)
	case l.Max == nil || l.Max.Sign() <= 0:
		return errors.New(`"sum" needs a "max" above 0: to let no call through, leave the limit out`)
	}
	return nil
}

// slot returns the time under which an amount is kept. It is rounded up, so an amount
// may count a little longer than its window, and never shorter.
func (l *Limit) slot(now time.Time) int64 {
	if l.Window == 0 {
		return 0
	}
	length := max(l.Window.Milliseconds()/maxSlots, 1)
	return (now.UnixMilli() + length - 1) / length * length
}

func (l *Limit) total(c count, now time.Time) *big.Rat {
	total := new(big.Rat)
	for _, a := range c.Amounts {
		if l.Window == 0 || l.window(now).holds(a.Time) {
			total.Add(total, a.value())
		}
	}
	return total
}

// withAmount returns c after one more call.
func (l *Limit) withAmount(c count, call Call, now time.Time) *count {
	c.add(call.Amount, l.slot(now))
	if l.Window == 0 {
		c.Session, c.Expires = call.Label, SessionExpiry(now)
		return &c
	}
	// What has just left the window stays, as it may be inside another replica's.
	c.Amounts = slices.DeleteFunc(c.Amounts, func(a amount) bool {
		return !l.window(now).holds(a.Time) && !l.window(now.Add(-min(l.Window, minSkew))).holds(a.Time)
	})
	if expires := time.UnixMilli(l.slot(now)).Add(l.Window).UTC(); expires.After(c.Expires) {
		c.Expires = expires
	}
	return &c
}

func (c *count) add(value *big.Rat, slot int64) {
	i := slices.IndexFunc(c.Amounts, func(a amount) bool { return a.Time == slot })
	if i < 0 {
		c.Amounts = append(c.Amounts, amount{formatAmount(value), slot})
		return
	}
	c.Amounts[i].Value = formatAmount(new(big.Rat).Add(c.Amounts[i].value(), value))
}

func (c *count) subtract(value *big.Rat, slot int64) {
	c.add(new(big.Rat).Neg(value), slot)
	c.Amounts = slices.DeleteFunc(c.Amounts, amount.isDamaged) // it had expired meanwhile
}

// Total returns what the calls so far add up to, for a limit on a sum.
func (c *Counter) Total(ctx context.Context, l *Limit, call Call) (*big.Rat, error) {
	id, key := l.locate(call)
	s, err := c.read(ctx, key)
	if err != nil {
		return nil, err
	}
	now := c.Table.Now()
	return l.total(l.current(s, id, call, now), now), nil
}

// Sessions returns the masked id of each session that has a sum, and roughly when it last grew.
func (c *Counter) Sessions(ctx context.Context) (map[string]time.Time, error) {
	shards, problems := readShards(ctx, c.Table.Store, sumDir)
	sessions := map[string]time.Time{}
	for _, s := range shards {
		s.dropExpired(c.Table.Now())
		for _, sum := range s.Counts {
			used := sum.Expires.Add(-sessionIdle - time.Hour)
			if sum.Session != "" && used.After(sessions[sum.Session]) {
				sessions[sum.Session] = used
			}
		}
	}
	return sessions, errors.Join(problems...)
}
