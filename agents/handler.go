package agents

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/respondline"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

func (in *installation) deadline(e *dialect.Event, cmd responder) time.Duration {
	return Responder{Deadline: cmd.Deadline}.deadline(in.p.agent, e.Name)
}

// timeoutFor returns a timeout, in the agent's unit, that outlasts the deadline.
func (in *installation) timeoutFor(deadline time.Duration) string {
	timeout := (deadline + max(time.Second, min(deadline, 5*time.Second))).Seconds()
	unit := in.p.dialect().Unit
	if from := in.p.millisecondsFrom; from > 0 && math.Ceil(timeout) >= from {
		unit = time.Millisecond
	}
	return strconv.FormatInt(int64(time.Duration(math.Ceil(timeout))*time.Second/unit), 10)
}

// timeout returns how long the agent waits for the handler.
func (in *installation) timeout(h handler) time.Duration {
	var amount float64
	d := in.p.dialect()
	if h.timeout().Decode(&amount) != nil || amount <= 0 {
		return cmp.Or(h.event.Timeout, d.Timeout)
	}
	return in.p.duration(amount)
}

// group returns the JSON of a new handler, in its group if it needs one.
func (in *installation) group(e *dialect.Event) string {
	cmd := in.current(responder{Line: respondline.Line{Agent: string(in.p.agent), Event: e.Name}}, e)
	var h, group rawjson.Object
	if in.p.types != nil {
		h.String("type", "command")
	}
	if in.p.plugin != nil {
		h.String("command", cmd.binary)
		h.Raw("args", string(encode(cmd.Words())))
	} else {
		h.String("command", cmd.String())
	}
	if in.p.namesShell && cmd.shell == PowerShell {
		h.String("shell", string(PowerShell))
	}
	h.Raw("timeout", in.timeoutFor(in.deadline(e, cmd)))
	key, value := in.p.failClosed[0], in.p.failClosed[1]
	if key != "" && cmd.fallback.isSet() {
		h.Raw(key, value) // which covers a timeout too
	}
	if in.p.flat {
		return string(h.Bytes())
	}
	if e.Subject == dialect.ToolName || !in.p.matchesOnlyTools {
		group.String("matcher", "*")
	}
	group.Raw("hooks", "["+string(h.Bytes())+"]")
	return string(group.Bytes())
}

// current returns cmd as these options would have it, with what the user chose.
func (in *installation) current(cmd responder, e *dialect.Event) responder {
	if cmd.File == "" || in.Portable {
		cmd.File, cmd.Portable = in.file, in.Portable
	}
	cmd.binary, cmd.shell = in.Binary, in.Shell
	cmd.Shared = in.shares()
	cmd.FailOpen = cmd.FailOpen || in.FailOpen
	cmd.fallback = fallback{}
	cmd.Discover = cmd.Discover || in.Discover
	if hooks.Kind(e.Kind) == hooks.KindPreTool && !cmd.FailOpen {
		cmd.fallback = in.p.fallback(cmd)
	}
	if in.Deadline > 0 && hooks.Kind(e.Kind) != hooks.KindSessionEnd { // which the agents cut short
		cmd.Deadline = in.Deadline
	}
	return cmd
}

// update brings a handler of ours up to date.
func (in *installation) update(h handler) {
	was, _ := h.respondLine()
	cmd := in.current(was, h.event)
	if in.stale[h.Node] != "" {
		cmd.File = in.file
	}
	if cmd.Deadline == in.Deadline && in.Deadline > 0 && in.timeout(h) <= cmd.Deadline+cleanupWait {
		key := "timeout"
		if n := h.timeout(); n != nil {
			key = n.Key
		}
		h.Set(key, in.timeoutFor(cmd.Deadline))
	}
	if timeout := in.timeout(h); timeout <= in.deadline(h.event, cmd)+cleanupWait {
		cmd.Deadline = timeout * 6 / 10
	}
	noShell := h.Get("args").IsArray()
	if key := in.p.failClosed[0]; key != "" && cmd.fallback.isSet() && h.Get(key) == nil {
		h.Set(key, in.p.failClosed[1])
	} else if key != "" && cmd.FailOpen && !was.FailOpen && h.Get(key) != nil {
		h.Get(key).Remove()
	}
	if noShell {
		cmd.fallback, cmd.shell = fallback{}, was.shell
	}
	switch {
	case !in.p.namesShell || cmd.shell == was.shell:
	case cmd.shell == PowerShell:
		h.Set("shell", rawjson.Quote(string(PowerShell)))
	case h.Get("shell") != nil:
		h.Get("shell").Remove()
	}
	switch {
	case cmd == was:
	case noShell:
		h.Set(h.commandKey(), rawjson.Quote(cmd.binary))
		h.Set("args", string(encode(cmd.Words())))
	default:
		h.Set(h.commandKey(), rawjson.Quote(cmd.String()))
	}
}
