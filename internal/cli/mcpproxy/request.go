package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/hooks/hooks/internal/rawjson"
)

// A key is a request's id as it survives the trip through a server, which may
// write 1.0 as 1, round a large number or escape a string in its own way.
type key struct {
	text   string
	number bool
}

func keyOf(id string) (key, error) {
	if s, ok := rawjson.String(id); ok {
		return key{text: s}, nil
	}
	n, err := strconv.ParseFloat(id, 64)
	if err != nil {
		return key{}, errors.New(`its "id" must be a string or a number`)
	}
	return key{strconv.FormatFloat(n+0, 'f', -1, 64), true}, nil // -0 + 0 is 0
}

// A party is one that a request waits for.
type party uint8

const (
	theServer  party = 1 << iota // to answer it
	itsHandler                   // to finish with the hooks
)

// A request is one of the client's that is still open.
type request struct {
	id     string
	key    key
	awaits party // guarded by requests.mu

	// These are nil if the answer is only to be relayed.
	answer chan message // with room for it
	cancel context.CancelCauseFunc
}

// requests holds all the requests that wait, and not only the calls: a result
// could otherwise bypass the hooks under the id of a ping. A cancelled one
// stays until it is answered, for the same reason. It is safe for concurrent use.
type requests struct {
	mu     sync.Mutex
	byKey  map[key]*request
	closed error
}

// add enters req and, unless it fails, calls start, which is over before close
// returns. Start may be nil.
func (rs *requests) add(req *request, start func()) (err error) {
	if req.key, err = keyOf(req.id); err != nil {
		return err
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	switch {
	case rs.closed != nil:
		return rs.closed
	case rs.byKey[req.key] != nil:
		return fmt.Errorf("the id %.80s is that of a request that is still open", req.id)
	case rs.byKey == nil:
		rs.byKey = map[key]*request{}
	}
	rs.byKey[req.key] = req
	if start != nil {
		start()
	}
	return nil
}

// find returns the request with an id, or nil. Like some clients, it takes "1"
// for 1 if there is no better match.
func (rs *requests) find(id string) *request {
	k, err := keyOf(id)
	if err != nil {
		return nil
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if req := rs.byKey[k]; req != nil {
		return req
	}
	return rs.byKey[key{k.text, !k.number}]
}

// settle notes that req no longer waits for a party, and reports whether it did.
func (rs *requests) settle(req *request, who party) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	waited := req.awaits&who != 0
	if req.awaits &^= who; waited && req.awaits == 0 {
		delete(rs.byKey, req.key)
	}
	return waited
}

// close makes add fail with why, and returns the ids of the requests that have
// no goroutine to answer them.
func (rs *requests) close(why error) (ids []string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, req := range rs.byKey {
		if req.answer == nil {
			ids = append(ids, req.id)
		}
	}
	rs.byKey, rs.closed = nil, why
	return ids
}
