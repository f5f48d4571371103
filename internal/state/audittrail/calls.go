package audittrail

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
)

// A Call is the line of a tool call, or one with a Type, read just far enough to tell whether it is
// wanted. To decode every line would take ten times as long. Its strings share
// memory with many other lines.
type Call struct {
	Version       int
	Type          string // empty for a tool call
	Time          time.Time
	SessionID, ID string
	Tool, Verdict string
	HandedOver    bool

	Line string
	End  string // the line of its end, or ""
}

// A Query narrows [Trail.Calls] down.
type Query struct {
	Version int // the newest that the reader knows; a newer line is an error

	// SessionID and CallID only save time: a call that has them elsewhere, such
	// as in its arguments, is yielded too.
	SessionID, CallID string

	HookID string // that decided, or ran before the tool
	After  string // the cursor of the line after which to start
}

// Cursor names the line. A count from the top would shift as lines come in, and the
// time alone is shared by some. Its "prev" makes each line's text unique.
func (c *Call) Cursor() string {
	return fmt.Sprintf("%d-%s", c.Time.UnixNano(), digest([]byte(strings.TrimSpace(c.Line)))[:16])
}

// A position passes over the lines down to a cursor, and hashes only those of its time.
type position struct {
	cursor string // empty once it is reached
	nanos  int64
}

func positionAt(cursor string) (position, error) {
	p := position{cursor: cursor}
	if _, err := fmt.Sscanf(cursor, "%d-%x", &p.nanos, new(uint64)); err != nil && cursor != "" {
		return p, fmt.Errorf("%w: %.80q is no cursor of this audit trail", fs.ErrInvalid, cursor)
	}
	return p, nil
}

// isPast reports whether the cursor's line came before c.
func (p *position) isPast(c *Call) bool {
	if p.cursor == "" {
		return true
	}
	if c.Time.UnixNano() == p.nanos && c.Cursor() == p.cursor {
		p.cursor = ""
	}
	return false
}

// Calls yields the calls, newest first, and passes over torn lines. An error ends it.
func (t *Trail) Calls(q Query) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		after, err := positionAt(q.After)
		if err != nil {
			yield(Call{}, err)
			return
		}
		type id struct{ session, call string }
		ends, hook := map[id]string{}, rawjson.Quote(q.HookID)
		for line, err := range t.Lines(q.SessionID, q.CallID) {
			c := skim(line)
			if c.Version > q.Version {
				err = fmt.Errorf("the audit trail has version %d, and this program reads version %d: upgrade it",
					c.Version, q.Version)
			}
			switch key := (id{c.SessionID, c.ID}); {
			case err != nil:
				yield(Call{}, err)
				return
			case !endsInPrev(line) && rawjson.Valid(line) != nil:
			case c.End != "":
				ends[key] = c.End
			case c.Verdict != "" || c.Type != "":
				if c.Type == "" {
					c.End = ends[key]
					delete(ends, key)
				}
				if after.isPast(&c) && (q.HookID == "" || names(line, hook)) && !yield(c, nil) {
					return
				}
			}
		}
	}
}

// skim reads a line up to its verdict, or to the "end" that makes it no call.
func skim(line string) (c Call) {
	for key, value := range rawjson.Members(line) {
		switch key {
		case "version":
			c.Version, _ = strconv.Atoi(value) // else it stays 0
		case "type":
			c.Type, c.Line = rawjson.Text(value), line
		case "time":
			c.Time, _ = time.Parse(time.RFC3339, rawjson.Text(value)) // likewise
		case "session_id":
			c.SessionID = rawjson.Text(value)
		case "call_id":
			c.ID = rawjson.Text(value)
		case "tool":
			c.Tool = rawjson.Text(value)
		case "handed_over":
			c.HandedOver = value == "true"
		case "verdict":
			c.Verdict, c.Line = rawjson.Text(value), line
			return c
		case "end":
			c.End = line
			return c
		}
	}
	return c
}

// endsInPrev reports whether the writer got to the end of the line.
func endsInPrev(line string) bool {
	line, closed := strings.CutSuffix(strings.TrimSuffix(line, "\n"), `"}`)
	return closed && strings.HasSuffix(line[:max(0, len(line)-2*sha256.Size)], `,"prev":"`)
}

// names reports whether the line of a call names the hook, whose id is quoted,
// elsewhere than in the arguments.
func names(line, hook string) bool {
	needle := `"hook_id":` + hook
	if !strings.Contains(line, needle) {
		return false
	}
	for key, value := range rawjson.Members(line) {
		if key == "hook_id" && value == hook || key == "hooks" && strings.Contains(value, needle) {
			return true
		}
	}
	return false
}
