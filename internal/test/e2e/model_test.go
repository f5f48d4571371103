package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// A modelRule is about refunds above an amount. With a limit it holds only past
// that many of them in a session.
type modelRule struct {
	id, action   string
	above, limit int
}

var modelRules = []modelRule{
	{"huge", "deny", 800, 0}, {"big", "ask", 100, 0}, {"large", "ask", 300, 0}, {"big", "ask", 200, 0},
	{"few", "deny", 0, 3}, {"often", "ask", 100, 1},
}

func (r modelRule) json() string {
	limit := ""
	if r.limit > 0 {
		limit = fmt.Sprintf(`,"limit":{"calls":%d,"per":"session"}`, r.limit)
	}
	return fmt.Sprintf(`{"id":%q,"action":%q,"if":"refund","where":"args.amount > %d"%s}`, r.id, r.action, r.above, limit)
}

// A modelPolicy is what a layer says. Its asks last a day if life is 0.
type modelPolicy struct {
	rules []modelRule
	life  time.Duration
}

type modelLayer struct {
	store   *faultyStore
	saved   *modelPolicy // nil while its store holds rubbish
	inForce modelPolicy
	broken  bool
}

// A modelQuestion is all that an answer is for. One for always has no session.
type modelQuestion struct {
	session string
	amount  int
	rules   string
}

type modelRecord struct {
	key     string
	answer  hooks.Answer
	life    time.Duration
	expires time.Time
}

// A model is a registry as the manual describes it, beside the real one.
type model struct {
	t     *testing.T
	dice  dice
	clock hookstest.Clock
	r     *hooks.Registry

	layers  []*modelLayer // the registry's own is the last
	counts  map[string]int
	waiting map[modelQuestion]modelRecord
	answers map[modelQuestion]modelRecord

	story []string
	seen  map[string]int // how often a call has ended in each way
}

func newModel(t *testing.T, seed uint64, seen map[string]int) *model {
	m := &model{
		t: t, dice: dice{rand.New(rand.NewPCG(seed, 1))}, seen: seen, story: []string{fmt.Sprint("seed ", seed)},
		counts: map[string]int{}, waiting: map[modelQuestion]modelRecord{}, answers: map[modelQuestion]modelRecord{},
	}
	opts := []hooks.Option{hooks.WithApprovals(nil), hooks.WithClock(m.clock.Now)}
	for i := range 1 + m.dice.IntN(3) {
		l := &modelLayer{store: &faultyStore{}}
		m.layers = append(m.layers, l)
		m.edit(i)
		l.inForce = *l.saved
	}
	for i, l := range m.layers[:len(m.layers)-1] {
		opts = append(opts, hooks.WithLayer(fmt.Sprint("layer", i), l.store))
	}
	m.r = openStore(t, m.own().store, opts...)
	return m
}

func (m *model) own() *modelLayer { return m.layers[len(m.layers)-1] }

func (m *model) tell(format string, args ...any) {
	m.story = append(m.story, fmt.Sprintf(format, args...))
}

func (m *model) edit(layer int) {
	p := &modelPolicy{life: pick(m.dice, 0, time.Hour)}
	var rules []string
	for _, r := range modelRules {
		if m.dice.IntN(3) == 0 && !slices.ContainsFunc(p.rules, func(old modelRule) bool { return old.id == r.id }) {
			p.rules, rules = append(p.rules, r), append(rules, r.json())
		}
	}
	text := rulesPolicy(rules...)
	if p.life > 0 {
		text = strings.Replace(text, `{}`, `{"expire":"1h"}`, 1)
	}
	l := m.layers[layer]
	l.store.setPolicy(m.t, text)
	l.saved, l.store.unreachable = p, ""
	m.tell("layer %d becomes %v", layer, *p)
}

func (m *model) spoil(layer int) {
	l, how := m.layers[layer], pick(m.dice, `{"overides":{}}`, "", "gone", "unreachable")
	if how == "unreachable" {
		l.store.unreachable = "hooks.json"
	} else {
		l.store.setPolicy(m.t, how)
		l.saved = nil
	}
	m.tell("layer %d becomes %q", layer, how)
}

func (m *model) reload() {
	healthy := true
	for _, l := range m.layers {
		switch {
		case l.store.unreachable != "":
			healthy = false
		case l.saved == nil:
			healthy, l.broken = false, l != m.own()
		default:
			l.inForce, l.broken = *l.saved, false
		}
	}
	m.tell("reload")
	require.Equal(m.t, healthy, m.r.Reload() == nil, m)
	if !healthy {
		require.NotEmpty(m.t, m.r.Check(), m)
	}
}

func (m *model) String() string { return strings.Join(m.story, "\n") }

// judge returns how a call ends unless it is asked about, the rules that ask, how
// long their ask lasts, and the counts that the call goes into.
func (m *model) judge(session string, amount int) (end string, asks []string, life time.Duration, counts []string) {
	if slices.ContainsFunc(m.layers, func(l *modelLayer) bool { return l.broken }) {
		return "no verdict", nil, 0, nil
	}
	layerLife := 24 * time.Hour
	for i, l := range m.layers {
		if l.inForce.life > 0 {
			layerLife = l.inForce.life
		}
		for _, r := range l.inForce.rules {
			count := fmt.Sprint(i, r.id, session)
			switch {
			case amount <= r.above:
			case r.limit > 0 && m.own().store.emptied != "":
				end = "no verdict"
			case r.limit > 0 && m.counts[count] < r.limit:
				counts = append(counts, count)
			case r.action == "deny":
				return "denied", nil, 0, nil
			default:
				asks, life = append(asks, fmt.Sprint(i, r)), cmp.Or(life, layerLife)
			}
		}
		if end != "" {
			return end, nil, 0, nil
		}
	}
	return "ran", asks, life, counts
}

func (m *model) call() {
	session, amount := pick(m.dice, "a", "a", "b"), pick(m.dice, 50, 250, 250, 500, 500, 900)
	want, asks, life, counts := m.judge(session, amount)
	q := modelQuestion{session, amount, strings.Join(asks, " ")}
	if asks != nil {
		want = m.consult(q)
	}
	m.tell("%s refunds %d: %s", session, amount, want)

	tr := refund(m.t, m.r, session, fmt.Sprintf(`{"amount":%d}`, amount))
	require.Equal(m.t, want, endOf(tr), "%v\n%v", m, tr)
	m.seen[want]++
	switch _, waits := m.waiting[q]; {
	case tr.Ran:
		for _, count := range counts {
			m.counts[count]++
		}
	case want == "asked" && !waits:
		m.waiting[q] = modelRecord{key: keptKey(m.t, tr), life: life, expires: m.clock.Now().Add(life)}
	}
}

// consult returns how a call ends that is asked about, and uses up an answer for once.
func (m *model) consult(q modelQuestion) string {
	for _, q := range []modelQuestion{q, {"", q.amount, q.rules}} {
		record, ok := m.answers[q]
		switch {
		case !ok:
			continue
		case !record.answer.Approved:
			return "refused"
		case record.answer.For == hooks.ForOnce:
			delete(m.answers, q)
		}
		return "granted"
	}
	return "asked"
}

func endOf(tr *hookstest.Trace) string {
	switch {
	case tr.Ran && tr.Approved:
		return "granted"
	case tr.Ran:
		return "ran"
	case errors.Is(tr.Err, hooks.ErrNoVerdict):
		return "no verdict"
	case errors.Is(tr.Err, hooks.ErrNeedsApproval):
		return "asked"
	case strings.Contains(tr.Err.Error(), "was refused"):
		return "refused"
	}
	return "denied"
}

// first returns the record with the least key, so that a seed always takes the same.
func first(records map[modelQuestion]modelRecord) (q modelQuestion, found modelRecord) {
	for other, record := range records {
		if found.key == "" || record.key < found.key {
			q, found = other, record
		}
	}
	return q, found
}

func (m *model) answer() {
	q, record := first(m.waiting)
	if record.key == "" {
		return
	}
	record.answer = pick(m.dice,
		hooks.Answer{Approved: true, For: hooks.ForOnce}, hooks.Answer{Approved: true, For: hooks.ForSession},
		hooks.Answer{Approved: true, For: hooks.ForAlways}, hooks.Answer{For: hooks.ForSession})
	m.tell("%v is answered: %v", q, record.answer)
	_, err := m.r.Answer(m.t.Context(), record.key, record.answer)
	require.NoError(m.t, err, m)
	delete(m.waiting, q)
	if record.answer.For == hooks.ForAlways {
		q.session, record.life = "", 90*24*time.Hour
		maps.DeleteFunc(m.waiting, func(other modelQuestion, _ modelRecord) bool {
			other.session = ""
			return other == q
		})
	}
	record.expires = m.clock.Now().Add(record.life)
	m.answers[q] = record
}

func (m *model) revoke() {
	q, record := first(m.answers)
	if record.key == "" {
		return
	}
	m.tell("%v is revoked", q)
	_, err := m.r.Revoke(m.t.Context(), record.key)
	require.NoError(m.t, err, m)
	delete(m.answers, q)
}

func (m *model) wait() {
	m.clock.Advance(40 * time.Minute)
	m.tell("40 minutes pass")
	for _, records := range []map[modelQuestion]modelRecord{m.waiting, m.answers} {
		for q, record := range records {
			if !m.clock.Now().Before(record.expires) {
				delete(records, q)
			}
		}
	}
}

func (m *model) step() {
	layer := m.dice.IntN(len(m.layers))
	switch n := m.dice.IntN(100); {
	case n < 6:
		m.edit(layer)
		m.reload()
	case n < 8:
		m.spoil(layer)
		m.reload()
	case n < 12:
		m.own().store.emptied = pick(m.dice, "counts/", "", "", "")
		m.tell("what reads as empty: %q", m.own().store.emptied)
	case n < 16:
		m.wait()
	case n < 18:
		m.revoke()
	case n < 40:
		m.answer()
	default:
		m.call()
	}
}

func TestLayersAsksGrantsAndLimitsGiveTheVerdictsOfAModel(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(120) {
		m := newModel(t, seed, seen)
		for range 100 {
			m.step()
		}
	}
	t.Log(seen)
	for _, end := range []string{"ran", "granted", "asked", "refused", "denied", "no verdict"} {
		assert.Greater(t, seen[end], 100, "too few calls end as %q to prove anything", end)
	}
}
