package mcpproxy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

const (
	methodCall      = mcpwire.MethodCall
	methodRead      = mcpwire.MethodRead
	methodCancelled = "notifications/cancelled"
)

// The error codes of JSON-RPC.
const (
	codeParse    = -32700
	codeRequest  = -32600
	codeParams   = -32602
	codeInternal = -32603
)

// A message is a request, a notification or a response.
type message struct {
	text   string // as it came
	method string

	id, params, result, failure string // JSON; "" if absent or null
}

func (m message) isRequest() bool  { return m.method != "" && m.id != "" }
func (m message) isResponse() bool { return m.result != "" || m.failure != "" }

// A syntaxError is about a line that is not JSON at all.
type syntaxError struct{ error }

// parseLine returns the messages of a line: none if it is blank, and else one
// unless it is a batch. It fails on a line that another reader could take for
// other messages.
func parseLine(line string) (messages []message, batch bool, err error) {
	value := strings.Trim(line, " \t\r\n")
	if value == "" {
		return nil, false, nil
	}
	if err := rawjson.Valid(line); err != nil {
		return nil, false, syntaxError{err}
	}
	if strings.Contains(value, "\r") {
		return nil, false, errors.New("it holds a carriage return, where some readers end a line")
	}
	if value[0] != '[' {
		m, err := parseMessage(line)
		return []message{m}, false, err
	}
	for element := range rawjson.Elements(value) {
		m, err := parseMessage(element)
		if err != nil {
			return nil, true, err
		}
		messages = append(messages, m)
	}
	return messages, true, nil
}

func parseMessage(text string) (m message, err error) {
	if !rawjson.IsObject(text) {
		return m, errors.New("it is not a JSON object")
	}
	values, err := fields(text, "method", "id", "params", "result", "error")
	if err != nil {
		return m, err
	}
	method, isString := rawjson.String(values[0])
	m = message{text: text, method: method, id: values[1], params: values[2], result: values[3], failure: values[4]}
	switch {
	case values[0] != "" && !isString:
		return m, errors.New(`its "method" is not a string`)
	case method != methodCall && loosely(method) == "toolscall":
		return m, fmt.Errorf("the method %.80q must be spelled %q", method, methodCall)
	case method != methodRead && loosely(method) == "resourcesread":
		return m, fmt.Errorf("the method %.80q must be spelled %q", method, methodRead)
	case method != "" && m.isResponse(), m.result != "" && m.failure != "":
		return m, errors.New(`it has more than one of "method", "result" and "error"`)
	}
	return m, nil
}

// salvage makes what it can of a message that is refused, to learn who waits for it.
func salvage(text string) message {
	text = rawjson.OutlineOf(text)
	field := func(name string) string { return orAbsent(rawjson.Field(text, name)) }
	m := message{method: field("method"), id: field("id"), result: field("result"), failure: field("error")}
	if _, err := keyOf(m.id); err != nil {
		m.id = ""
	}
	return m
}

// fields returns the values that an object has for the names. It fails if one
// is repeated, or if a lenient reader could take another key for it.
func fields(object string, names ...string) ([]string, error) {
	values := make([]string, len(names))
	for key, value := range rawjson.Members(object) {
		loose := loosely(key)
		switch i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, loose) }); {
		case i < 0:
		case key != names[i]:
			return nil, fmt.Errorf("the key %.80q must be spelled %q", key, names[i])
		case values[i] != "":
			return nil, fmt.Errorf("the key %q is repeated", key)
		default:
			values[i] = value
		}
	}
	for i, value := range values {
		values[i] = orAbsent(value)
	}
	return values, nil
}

// loosely returns a name as the most lenient readers see it: some ignore case,
// some punctuation too, and those written in C stop at a NUL.
func loosely(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

func orAbsent(value string) string {
	if value == "null" {
		return ""
	}
	return value
}

// with returns the object with a key set, or left out if the value is "".
func with(object, key, value string) string { return mcpwire.With(object, key, value) }

func response(id, key, value string) string {
	return `{"jsonrpc":"2.0","id":` + cmp.Or(id, "null") + `,"` + key + `":` + value + "}"
}

func errorResponse(id string, code int, err error) string {
	return response(id, "error", `{"code":`+strconv.Itoa(code)+`,"message":`+rawjson.Quote("hooks: "+err.Error())+"}")
}

func list(values []string) string { return "[" + strings.Join(values, ",") + "]" }
