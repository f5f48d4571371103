package hookstest

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooks/hooks"
)

// CheckStore checks that a store does all that [hooks.Store] asks of it. It calls
// open for each check, which must return two handles on one new, empty store, as
// two processes would have.
func CheckStore(t *testing.T, open func(t *testing.T) (a, b hooks.Store)) {
	t.Helper()
	for _, check := range []struct {
		name string
		run  func(c storeCheck)
	}{
		{"Swap", checkSwap}, {"Delete", checkDelete}, {"List", checkList}, {"Races", checkRaces}, {"Watch", checkWatch},
		{"WatchAsks", checkWatchAsks},
		{"Update", checkUpdate},
	} {
		t.Run(check.name, func(t *testing.T) {
			a, b := open(t)
			check.run(storeCheck{t, a, b})
		})
	}
}

// A storeCheck writes through a and reads through b.
type storeCheck struct {
	*testing.T
	a, b hooks.Store
}

const policyKey = "hooks.json"

func (c storeCheck) swap(key string, old, value []byte, want bool) {
	c.Helper()
	if done, err := c.a.Swap(c.Context(), key, old, value); done != want || err != nil {
		c.Fatalf("Swap(%q, %.20q, %.20q) = %t, %v; want %t", key, old, value, done, err, want)
	}
}

func (c storeCheck) delete(key string, old []byte, want bool) {
	c.Helper()
	if done, err := c.a.Delete(c.Context(), key, old); done != want || err != nil {
		c.Fatalf("Delete(%q, %.20q) = %t, %v; want %t", key, old, done, err, want)
	}
}

// holds wants the key to have that value or, for nil, to be absent.
func (c storeCheck) holds(key string, want []byte) {
	c.Helper()
	got, err := c.b.Get(c.Context(), key)
	if want == nil && !errors.Is(err, fs.ErrNotExist) || want != nil && (err != nil || !bytes.Equal(got, want)) {
		c.Fatalf("Get(%q) = %.20q, %v; want %.20q, or fs.ErrNotExist for nil", key, got, err, want)
	}
	clear(got) // the caller owns it
}

func checkSwap(c storeCheck) {
	for _, key := range []string{policyKey, "grants/a"} {
		var old []byte
		values := [][]byte{{}, []byte("{ }\r\n"), []byte("\xff\xfe\x00"), bytes.Repeat([]byte("x"), 1<<20)}
		for _, value := range values {
			c.holds(key, old)
			c.swap(key, []byte("stale"), value, false)
			c.holds(key, old)
			c.swap(key, old, value, true)
			c.swap(key, nil, []byte("again"), false)
			c.swap(key, value, value, true)
			old = value
		}
		c.holds(key, old)
	}
	c.swap("grants/b", []byte{}, []byte("an absent value is not an empty one"), false)
}

func checkDelete(c storeCheck) {
	value := []byte("1")
	c.delete("grants/a", value, false)
	c.swap("grants/a", nil, value, true)
	c.swap("grants/ab", nil, value, true)
	c.delete("grants/a", []byte("stale"), false)
	c.holds("grants/a", value)
	c.delete("grants/a", value, true)
	c.holds("grants/a", nil)
	c.holds("grants/ab", value)
}

func checkList(c storeCheck) {
	for _, key := range []string{"asks/b", "asks/a", "asks/gone", "asks-2/a", "grants/a", policyKey} {
		c.swap(key, nil, []byte("1"), true)
	}
	c.delete("asks/gone", []byte("1"), true)
	for prefix, want := range map[string][]string{"asks/": {"asks/a", "asks/b"}, "asks/b": {"asks/b"}, "counts/": nil} {
		got, err := c.b.List(c.Context(), prefix)
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			c.Errorf("List(%q) = %q, %v; want %q", prefix, got, err, want)
		}
	}
}

// checkRaces has eight writers create, change and delete one key at once. Each
// step must have one winner.
func checkRaces(c storeCheck) {
	const key, last = "counts/a", 10
	value := func(n int) []byte {
		if n%last == 0 {
			return nil
		}
		return []byte(strconv.Itoa(n))
	}
	for n := range 3 * last {
		var wg sync.WaitGroup
		won := make(chan bool, 8)
		for i := range cap(won) {
			wg.Go(func() {
				s := []hooks.Store{c.a, c.b}[i%2]
				done := false
				err := error(nil)
				if value(n+1) == nil {
					done, err = s.Delete(c.Context(), key, value(n))
				} else {
					done, err = s.Swap(c.Context(), key, value(n), value(n+1))
				}
				if err != nil {
					c.Error(err)
				} else if done {
					won <- true
				}
			})
		}
		wg.Wait()
		if len(won) != 1 {
			c.Fatalf("%d writers changed %q to %q; want one", len(won), value(n), value(n+1))
		}
		c.holds(key, value(n+1))
	}
}

// checkUpdate has eight writers add to one value, which is absent at first.
func checkUpdate(c storeCheck) {
	a, aUpdates := c.a.(hooks.UpdateStore)
	b, bUpdates := c.b.(hooks.UpdateStore)
	if !aUpdates || !bUpdates {
		return
	}
	const key, writers = "counts/a", 8
	update := func(s hooks.UpdateStore, want error, edit func(old []byte) []byte) {
		c.Helper()
		err := s.Update(c.Context(), key, func(old []byte) ([]byte, error) { return edit(old), want })
		if !errors.Is(err, want) {
			c.Errorf("Update(%q) = %v; want %v", key, err, want)
		}
	}
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() { update([]hooks.UpdateStore{a, b}[i%2], nil, func(old []byte) []byte { return append(old, 0) }) })
	}
	wg.Wait()
	update(a, errors.New("the edit has failed"), func([]byte) []byte { return []byte("refused") })
	c.holds(key, make([]byte, writers))

	update(a, nil, func([]byte) []byte { return []byte{} })
	update(b, nil, func(old []byte) []byte { return old })
	c.holds(key, []byte{})
	update(a, nil, func([]byte) []byte { return nil })
	c.holds(key, nil)
}

func checkWatch(c storeCheck) {
	watcher, ok := c.b.(interface {
		Watch(changed func()) (stop func())
	})
	if !ok {
		return
	}
	seen := make(chan struct{}, 1)
	defer watcher.Watch(func() {
		if value, _ := c.b.Get(c.Context(), policyKey); value != nil {
			select {
			case seen <- struct{}{}:
			default:
			}
		}
	})()
	c.swap(policyKey, nil, []byte("{}"), true)
	select {
	case <-seen:
	case <-time.After(time.Minute):
		c.Error("Watch did not report a change of the policy within a minute")
	}
}

// checkWatchAsks wants an ask to be reported when it is made, changed and deleted.
func checkWatchAsks(c storeCheck) {
	watcher, ok := c.b.(hooks.AskWatchStore)
	if !ok {
		return
	}
	const key = "asks/a"
	var stopped atomic.Bool
	seen := make(chan struct{}, 1)
	stop := watcher.WatchAsks(func(changed string) {
		if stopped.Load() {
			c.Errorf("WatchAsks reported %q after its stop had returned", changed)
		}
		if changed == key || changed == "" {
			select {
			case seen <- struct{}{}:
			default:
			}
		}
	})
	defer func() {
		stop()
		stopped.Store(true)
		c.swap("asks/late", nil, []byte("1"), true)
	}()
	first, second := []byte("1"), []byte("2")
	for _, step := range []struct {
		what   string
		change func()
	}{
		{what: "new", change: func() { c.swap(key, nil, first, true) }},
		{what: "changed", change: func() { c.swap(key, first, second, true) }},
		{what: "deleted", change: func() { c.delete(key, second, true) }},
	} {
		select {
		case <-seen: // a call too many for the step before
		default:
		}
		step.change()
		select {
		case <-seen:
		case <-time.After(time.Minute):
			c.Fatalf("WatchAsks did not report a %s ask within a minute", step.what)
		}
	}
}
