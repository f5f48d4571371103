package remote

import (
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/rawjson"
)

// This file has the headers in which the sessionless protocol repeats parts of a request.

const (
	headerVersion = "Mcp-Protocol-Version"
	headerSession = "Mcp-Session-Id"

	headerKeyword = "x-mcp-header"
	maxMirroring  = 10_000 // tools
)

// Version returns the version of the protocol that the params of a sessionless request
// name, or "" for a request of the protocol with sessions.
func Version(params string) string {
	version, _ := rawjson.String(member(member(params, "_meta"), "io.modelcontextprotocol/protocolVersion"))
	return version
}

// member is [rawjson.Field] for a key in exactly this case.
func member(object, key string) string {
	for name, value := range rawjson.Members(object) {
		if name == key {
			return value
		}
	}
	return ""
}

// nameKey returns the member of a method's params that the header Mcp-Name repeats, or "".
func nameKey(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	case "tasks/get", "tasks/update", "tasks/cancel":
		return "taskId"
	}
	return ""
}

// A mirror is an argument of a tool that is repeated in a header.
type mirror struct {
	path   []string
	header string
}

// mirrors holds those of each tool that the server has listed. It is safe for concurrent use.
type mirrors struct {
	mu     sync.Mutex
	byTool map[string][]mirror
}

// header returns the headers of a sessionless message.
func (ms *mirrors) header(version string, m message) http.Header {
	h := http.Header{}
	h.Set(headerVersion, version)
	h.Set("Mcp-Method", m.method)
	key := nameKey(m.method)
	name, isNamed := rawjson.String(member(m.params, key))
	if key != "" && isNamed {
		h.Set("Mcp-Name", encode(name))
	}
	if m.method != "tools/call" {
		return h
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, mirror := range ms.byTool[name] {
		value := member(m.params, "arguments")
		for _, key := range mirror.path {
			value = member(value, key)
		}
		if s, ok := headerValue(value); ok {
			h.Set("Mcp-Param-"+mirror.header, s)
		}
	}
	return h
}

// headerValue returns a string, a boolean or a safe integer as a header has it.
func headerValue(raw string) (string, bool) {
	if s, ok := rawjson.String(raw); ok {
		return encode(s), true
	}
	if raw == "true" || raw == "false" {
		return raw, true
	}
	n, err := strconv.ParseFloat(raw, 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
		return "", false
	}
	return strconv.FormatInt(int64(n), 10), true
}

// encode returns s in base64, if a header cannot carry it as it is.
func encode(s string) string {
	const prefix, suffix = "=?base64?", "?="
	isUnsafe := func(r rune) bool { return r < ' ' || r > '~' }
	looksEncoded := strings.HasPrefix(s, prefix) && strings.HasSuffix(s, suffix)
	if looksEncoded || s != strings.TrimSpace(s) || strings.ContainsFunc(s, isUnsafe) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(s)) + suffix
	}
	return s
}

// learn notes the mirrors of the tools in an answer to tools/list. It returns the answer
// less the tools whose mirrors are invalid, as the protocol demands.
func (ms *mirrors) learn(answer message, warn func(error)) string {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.byTool == nil {
		ms.byTool = map[string][]mirror{}
	}
	tools := member(answer.result, "tools")
	var kept []string
	dropped := false
	for tool := range rawjson.Elements(tools) {
		name := rawjson.Text(member(tool, "name"))
		delete(ms.byTool, name)
		found, err := mirrorsOf(member(tool, "inputSchema"))
		if err != nil {
			warn(fmt.Errorf("the tool %.80q is left out of the list: %w", name, err))
			dropped = true
			continue
		}
		if found != nil && len(ms.byTool) < maxMirroring {
			ms.byTool[name] = found
		}
		kept = append(kept, tool)
	}
	if !dropped {
		return answer.text
	}
	return strings.Replace(answer.text, tools, "["+strings.Join(kept, ",")+"]", 1)
}

func mirrorsOf(schema string) ([]mirror, error) {
	if !strings.Contains(schema, headerKeyword) {
		return nil, nil
	}
	found, err := appendMirrors(nil, schema, nil)
	taken := map[string]bool{}
	for _, m := range found {
		if taken[strings.ToLower(m.header)] {
			return nil, fmt.Errorf("two of its arguments have the %s %.80q", headerKeyword, m.header)
		}
		taken[strings.ToLower(m.header)] = true
	}
	return found, err
}

// appendMirrors adds those among the properties of a schema, which is at path.
func appendMirrors(found []mirror, schema string, path []string) (_ []mirror, err error) {
	const maxDepth = 32
	if len(path) == maxDepth {
		return found, nil
	}
	for key, property := range rawjson.Members(member(schema, "properties")) {
		path := append(slices.Clip(path), key)
		if raw := member(property, headerKeyword); raw != "" {
			header, _ := rawjson.String(raw)
			kind := rawjson.Text(member(property, "type"))
			if !isToken(header) || kind != "string" && kind != "integer" && kind != "boolean" {
				return nil, fmt.Errorf("the %s of its argument %.80q must be the name of a header, "+
					"on a string, an integer or a boolean", headerKeyword, key)
			}
			found = append(found, mirror{path: path, header: header})
		}
		if found, err = appendMirrors(found, property, path); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// isToken reports whether s can be the name of a header.
func isToken(s string) bool {
	isIllegal := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	return s != "" && !strings.ContainsFunc(s, isIllegal)
}
