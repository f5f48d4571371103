package remote

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodListen      = "subscriptions/listen"
	methodList        = "tools/list"
)

// A message is as much of JSON-RPC's envelope as it takes to route it. The proxy
// decides whether it is sound.
type message struct {
	text   string
	method string

	id, params, result string // JSON; "" if absent
}

// split returns the messages in valid JSON, which may be a batch.
func split(text string) (messages []message) {
	texts := []string{text}
	if strings.HasPrefix(text, "[") {
		texts = slices.Collect(rawjson.Elements(text))
	}
	for _, text := range texts {
		messages = append(messages, parse(text))
	}
	return messages
}

func parse(text string) message {
	m := message{text: text}
	for key, value := range rawjson.Members(text) {
		switch {
		case value == "null":
		case key == "method":
			m.method = rawjson.Text(value)
		case key == "id":
			m.id = value
		case key == "params":
			m.params = value
		case key == "result":
			m.result = value
		}
	}
	return m
}

func (m message) isRequest() bool { return m.method != "" && m.id != "" }

// keyOf returns one spelling of an id, which a server may write in its own way.
func keyOf(id string) string {
	if s, ok := rawjson.String(id); ok {
		return rawjson.Quote(s)
	}
	if n, err := strconv.ParseFloat(id, 64); err == nil && strings.ContainsAny(id, ".eE") {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return id
}

func failureResponse(id, failure string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"error":` + failure + "}"
}

func errorResponse(id string, err error) string {
	return failureResponse(id, `{"code":-32603,"message":`+rawjson.Quote("hooks: "+err.Error())+"}")
}

func cancellation(id string) string {
	return `{"jsonrpc":"2.0","method":"` + methodCancelled + `","params":{"requestId":` + id + "}}"
}
