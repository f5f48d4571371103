package mcpproxy

import (
	"errors"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
)

// A server that logs to stdout with no line ending has its next answer follow on that line.

const (
	// rescueDelay is how long such an answer waits for one on a line of its own, since the
	// server may only have logged what it is about to send.
	rescueDelay = time.Second
	// maxBraces bounds the places of one line at which a message is looked for.
	maxBraces = 32
)

// rescueAnswer passes on the answer to an open request that a refused line of the server's holds, if any.
func (p *proxy) rescueAnswer(line string, why error) {
	for range maxBraces {
		start := strings.IndexByte(line, '{')
		if start < 0 {
			return
		}
		line = line[start:]
		size, err := rawjson.Prefix(line)
		m := salvage(line)
		if req := p.waiting.find(m.id); req != nil && m.method == "" && m.isResponse() {
			answer := errorResponse(m.id, codeInternal, why)
			if err == nil && !errors.Is(why, errTooLong) { // of which there is only the outline
				answer = line[:size]
			}
			p.handlers.Go(func() { p.answerLate(req, answer) })
			return
		}
		if err != nil {
			size = 1
		}
		line = line[size:]
	}
}

func (p *proxy) answerLate(req *request, answer string) {
	select {
	case <-time.After(rescueDelay):
	case <-p.serving.Done():
		return
	}
	if p.waiting.awaits(req, theServer) {
		p.fromServer(answer, nil)
	}
}
