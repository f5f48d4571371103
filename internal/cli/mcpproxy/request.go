package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"math"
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

// isRounded reports whether another number may have the key of this id.
func isRounded(id string) bool {
	n, err := strconv.ParseFloat(id, 64)
	return err == nil && math.Abs(n) >= 1<<53
}

// standInKey returns the key under which the server is sent a request whose id it could
// take for that of another.
func standInKey(id string) key { return key{text: "hooks-" + id} }

// A party is one that a request waits for.
type party uint8

const (
	theServer  party = 1 << iota // to answer it
	itsHandler                   // to finish with the hooks
)

// A request is one of the client's that is still open.
type request struct {
	id      string
	key     key
	standIn bool // the server knows it by its key, and not by its id

	// These are guarded by requests.mu.
	awaits    party
	cancelled bool

	// These are nil if the answer is only to be relayed.
	answer chan message // with room for it
	cancel context.CancelCauseFunc
}

// serverID returns the id that the server knows the request by.
func (req *request) serverID() string {
	if req.standIn {
		return rawjson.Quote(req.key.text)
	}
	return req.id
}

// forServer returns the text of the request with that id.
func (req *request) forServer(text string) string {
	if req.standIn {
		return with(text, "id", req.serverID())
	}
	return text
}

// forClient returns the server's answer with the id that the client gave.
func (req *request) forClient(answer message) message {
	if req.standIn {
		answer.id, answer.text = req.id, with(answer.text, "id", req.id)
	}
	return answer
}

// maxCancelled is how many cancelled requests are remembered. A server need not answer them.
const maxCancelled = 1000

// requests holds all the requests that wait, and not only the calls: a result
// could otherwise bypass the hooks under the id of a ping. The latest cancelled
// ones stay until they are answered, for the same reason. It is safe for concurrent use.
type requests struct {
	mu        sync.Mutex
	byKey     map[key]*request
	cancelled []*request // oldest first
	closed    error
}

// add enters req and, unless it fails, calls start, which is over before close
// returns. Start may be nil.
func (rs *requests) add(req *request, start func()) (err error) {
	if req.key, err = keyOf(req.id); err != nil {
		return err
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if isRounded(req.id) {
		twin := rs.byKey[req.key]
		if twin != nil && twin.id != req.id || rs.byKey[standInKey(req.id)] != nil {
			req.key, req.standIn = standInKey(req.id), true
		}
	}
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

// find returns the request that the server knows by an id, or nil. Like some clients, it takes "1"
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

// cancel notes that the client has cancelled the request with an id, and returns that or nil.
func (rs *requests) cancel(id string) *request {
	req := rs.find(id)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if isRounded(id) && (req == nil || req.id != id) {
		req = rs.byKey[standInKey(id)]
	}
	if req == nil || req.cancelled {
		return req
	}
	req.cancelled = true
	rs.cancelled = append(rs.cancelled, req)
	if len(rs.cancelled) > maxCancelled {
		rs.settleLocked(rs.cancelled[0], theServer)
		rs.cancelled = rs.cancelled[1:]
	}
	return req
}

// awaits reports whether req still waits for a party.
func (rs *requests) awaits(req *request, who party) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return req.awaits&who != 0
}

// settle notes that req no longer waits for a party, and reports whether it did.
func (rs *requests) settle(req *request, who party) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.settleLocked(req, who)
}

func (rs *requests) settleLocked(req *request, who party) bool {
	waited := req.awaits&who != 0
	req.awaits &^= who
	if waited && req.awaits == 0 {
		delete(rs.byKey, req.key)
	}
	return waited
}

// close makes add fail with why, and returns the ids of the requests that the client
// waits for, and that have no goroutine to answer them.
func (rs *requests) close(why error) (ids []string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, req := range rs.byKey {
		if req.answer == nil && !req.cancelled {
			ids = append(ids, req.id)
		}
	}
	rs.byKey, rs.closed = nil, why
	return ids
}
