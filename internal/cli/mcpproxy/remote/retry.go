package remote

import (
	"strconv"
	"strings"
	"time"
)

// shortestRetry keeps a server that asks for no pause from being polled in a busy loop.
const shortestRetry = 100 * time.Millisecond

// A retryWatcher is written a stream of events, and notes its "retry" fields, which the parser drops.
type retryWatcher struct {
	retry *time.Duration
	line  []byte // the start of the one under way
}

func (w *retryWatcher) Write(p []byte) (int, error) {
	const longestField = 32
	for _, c := range p {
		switch {
		case c == '\r' || c == '\n':
			w.endLine()
		case len(w.line) < longestField:
			w.line = append(w.line, c)
		}
	}
	return len(p), nil
}

func (w *retryWatcher) endLine() {
	value, isRetry := strings.CutPrefix(string(w.line), "retry:")
	w.line = w.line[:0]
	if !isRetry {
		return
	}
	if ms, err := strconv.ParseUint(strings.TrimPrefix(value, " "), 10, 32); err == nil {
		*w.retry = max(time.Duration(ms)*time.Millisecond, shortestRetry)
	}
}
