package remote_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	meta       = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	call       = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay"}}`
	modernCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay",` + meta + `}}`
	cancel     = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	ping       = `{"jsonrpc":"2.0","id":"p","method":"ping"}`
	pong       = `{"jsonrpc":"2.0","id":"p","result":{}}`
	done       = `{"jsonrpc":"2.0","id":1,"result":{}}`
	progress   = `{"jsonrpc":"2.0","method":"notifications/progress"}`
)

// A request is one that the server has had.
type request struct {
	*http.Request `json:"-"`
	ID            json.RawMessage
	RPC           string `json:"method"`
}

// A rig is a connection to a server that answers pings, and leaves the rest to the test.
type rig struct {
	t     *testing.T
	conn  *remote.Conn
	lines chan string
	stop  func()
}

func start(t *testing.T, flags remote.Flags, handle func(http.ResponseWriter, request)) *rig {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := request{Request: r}
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &req)
		if req.RPC == "ping" {
			fmt.Fprint(w, pong)
			return
		}
		handle(w, req)
	}))
	t.Cleanup(server.Close)
	flags.URL = server.URL + flags.URL
	endpoint, err := remote.NewEndpoint(flags)
	require.NoError(t, err)
	r := &rig{t: t, conn: endpoint.Connect(func(error) {}), lines: make(chan string, 100)}
	go func() {
		defer close(r.lines)
		for output := bufio.NewReader(r.conn.Stdout()); ; {
			line, err := output.ReadString('\n')
			if err != nil {
				return
			}
			r.lines <- strings.TrimSuffix(line, "\n")
		}
	}()
	r.stop = sync.OnceFunc(func() { r.conn.Stop(time.Minute) })
	t.Cleanup(r.stop)
	return r
}

func (r *rig) say(line string) {
	r.t.Helper()
	_, err := io.WriteString(r.conn.Stdin(), line+"\n")
	require.NoError(r.t, err)
}

func (r *rig) ask(line string) string {
	r.t.Helper()
	r.say(line)
	return await(r.t, r.lines)
}

func await[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(time.Minute):
		require.FailNow(t, "nothing came")
	}
	return value
}

func stream(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprint(w, event+"\r\n\r\n")
	}
	w.(http.Flusher).Flush()
}

func TestAFailureIsOneClearErrorAndNoSecondCall(t *testing.T) {
	t.Parallel()
	status := func(code int) func(http.ResponseWriter, request) {
		return func(w http.ResponseWriter, _ request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		}
	}
	for want, fail := range map[string]func(http.ResponseWriter, request){
		"401 Unauthorized: give it a valid credential":           status(http.StatusUnauthorized),
		"404 Not Found: correct --url":                           status(http.StatusNotFound),
		"500 Internal Server Error. The tool may have run":       status(http.StatusInternalServerError),
		"307 Temporary Redirect, and a redirect is not followed": status(http.StatusTemporaryRedirect),
		"408 Request Timeout":                                    status(http.StatusRequestTimeout),
		"without an answer":                                      status(http.StatusAccepted),
		"closed the stream without an answer":                    func(w http.ResponseWriter, _ request) { stream(w, ": hello") },
		"The tool may have run, so the call is not sent again":   func(http.ResponseWriter, request) { panic(http.ErrAbortHandler) },
		"the stream broke":                                       func(w http.ResponseWriter, _ request) { stream(w); panic(http.ErrAbortHandler) },
		"an HTML page":                                           func(w http.ResponseWriter, _ request) { fmt.Fprint(w, "<html>Sign in") },
		"not JSON":                                               func(w http.ResponseWriter, _ request) { stream(w, `data: {"id":1,`) },
		"longer than 32 MiB":                                     func(w http.ResponseWriter, _ request) { stream(w, "data: "+strings.Repeat("a", 33<<20)) },
	} {
		for _, line := range []string{call, modernCall} {
			var calls atomic.Int32
			// With this header, net/http takes a POST for one that it may repeat.
			r := start(t, remote.Flags{URL: "/s3cr3t-path", Headers: []string{"Idempotency-Key: 1"}}, func(w http.ResponseWriter, req request) {
				calls.Add(1)
				fail(w, req)
			})
			require.Equal(t, pong, r.ask(ping)) // so that the call goes out on a kept connection
			answer := r.ask(line)
			assert.Contains(t, answer, `"id":1,"error":{"code":-32603,"message":"hooks: tools/call at 127.0.0.1 failed: `)
			assert.Contains(t, answer, want)
			assert.NotContains(t, answer, "s3cr3t")
			assert.Equal(t, pong, r.ask(ping), "the connection must go on working")
			r.stop()
			assert.EqualValues(t, 1, calls.Load(), want)
		}
	}
}

func TestAServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	for _, opensStream := range []bool{false, true} {
		var calls atomic.Int32
		r := start(t, remote.Flags{Timeout: 200 * time.Millisecond}, func(w http.ResponseWriter, req request) {
			if req.RPC != "tools/call" {
				return
			}
			calls.Add(1)
			if opensStream {
				stream(w)
			}
			<-req.Context().Done()
		})
		assert.Contains(t, r.ask(call), "the server has said nothing for 200ms")
		r.stop()
		assert.LessOrEqual(t, calls.Load(), int32(1))
	}
}

func TestAServerThatIsDown(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(nil)
	server.Close()
	endpoint, err := remote.NewEndpoint(remote.Flags{URL: server.URL + "/?key=s3cr3t-s3cr3t"})
	require.NoError(t, err)
	conn := endpoint.Connect(func(error) {})
	defer conn.Stop(time.Minute)
	_, err = io.WriteString(conn.Stdin(), call+"\n")
	require.NoError(t, err)
	answer, err := bufio.NewReader(conn.Stdout()).ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, answer, "The request was not sent")
	assert.NotContains(t, answer, "s3cr3t")
}

func TestMessagesArriveWholeOnOneLine(t *testing.T) {
	t.Parallel()
	const odd = `{"result":{"z":9007199254740993,"a":"\u00e9<"},"id":1.0,"jsonrpc":"2.0","more":1}`
	for want, answer := range map[string]func(http.ResponseWriter){
		odd: func(w http.ResponseWriter) {
			stream(w, "id: 1\ndata:", "event: other\ndata: x", "event: message\ndata: "+odd)
		},
		`{"id":1, "result":{}}`:   func(w http.ResponseWriter) { stream(w, "data: {\"id\":1,\ndata: \"result\":{}}") },
		`{"id":1,  "result":"a"}`: func(w http.ResponseWriter) { fmt.Fprint(w, "\uFEFF{\"id\":1,\r\n\"result\":\"a\"}\n") },
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"data":{"supported":["a"]}}}`: func(w http.ResponseWriter) {
			http.Error(w, `{"id":null,"error":{"code":-32022,"data":{"supported":["a"]}}}`, http.StatusBadRequest)
		},
	} {
		r := start(t, remote.Flags{}, func(w http.ResponseWriter, _ request) { answer(w) })
		assert.Equal(t, want, r.ask(modernCall))
	}
}

func TestTheHeadersOfTheSessionlessProtocol(t *testing.T) {
	t.Parallel()
	const good = `{"name":"größe","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},"n":{"type":"integer","x-mcp-header":"N"},` +
		`"none":{"type":"string","x-mcp-header":"None"},"in":{"properties":{"b":{"type":"boolean","x-mcp-header":"B"}}}}}}`
	const bad = `{"name":"bad","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A\r\nB"}}}}`
	headers := make(chan http.Header, 2)
	r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
		headers <- req.Header
		fmt.Fprintf(w, `{"id":%s,"result":{"tools":[%s, %s]}}`, req.ID, bad, good)
	})
	assert.Equal(t, `{"id":1,"result":{"tools":[`+good+`]}}`, r.ask(`{"id":1,"method":"tools/list","params":{`+meta+`}}`))
	assert.Equal(t, "tools/list", await(t, headers).Get("Mcp-Method"))

	r.ask(`{"id":2,"method":"tools/call","params":{"name":"größe","arguments":{"a":"x\ny","n":4e1,"none":null,"in":{"b":false}},` + meta + `}}`)
	got := await(t, headers)
	for _, name := range []string{"Accept-Encoding", "Content-Length", "User-Agent"} {
		got.Del(name)
	}
	assert.Equal(t, http.Header{
		"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"=?base64?Z3LDtsOfZQ==?="},
		"Mcp-Param-A": {"=?base64?eAp5?="}, "Mcp-Param-N": {"40"}, "Mcp-Param-B": {"false"},
	}, got)
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	for line, wantNotices := range map[string]int32{call: 1, modernCall: 0} {
		var notices atomic.Int32
		closed := make(chan struct{})
		r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
			if req.RPC == "notifications/cancelled" {
				notices.Add(1)
				return
			}
			stream(w, "data: "+progress)
			<-req.Context().Done()
			close(closed)
		})
		assert.Equal(t, progress, r.ask(line))
		r.say(cancel)
		await(t, closed)
		r.stop()
		assert.Equal(t, wantNotices, notices.Load())
		assert.Empty(t, await(t, r.lines), "a cancelled request gets no answer")
	}
}

func TestASessionIsKeptRenewedAndEnded(t *testing.T) {
	t.Parallel()
	var sessions atomic.Int32
	heard := make(chan string, 100)
	r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
		session := req.Header.Get("Mcp-Session-Id")
		if req.Method != http.MethodGet {
			heard <- strings.Join(strings.Fields(req.Method+" "+req.RPC+" "+session+" "+req.Header.Get("Mcp-Protocol-Version")), " ")
		}
		switch {
		case req.RPC == "initialize":
			w.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Add(1)))
			fmt.Fprintf(w, `{"id":%s,"result":{"protocolVersion":"v"}}`, req.ID)
		case req.Method == http.MethodGet && session == "s1":
			stream(w, "data: "+progress)
			<-req.Context().Done()
		case req.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case req.RPC == "tools/call" && session == "s1":
			w.WriteHeader(http.StatusNotFound)
		case req.RPC == "tools/call":
			fmt.Fprint(w, done)
		}
	})
	r.say(initialize)
	assert.Contains(t, r.ask(`{"method":"notifications/initialized"}`), "protocolVersion")
	assert.Equal(t, progress, await(t, r.lines), "it comes on the session's own stream")
	assert.Contains(t, r.ask(call), "the session has ended")
	assert.Equal(t, done, r.ask(call))
	r.stop()
	for _, want := range []string{
		"POST initialize", "POST notifications/initialized s1 v", "POST tools/call s1 v",
		"POST initialize", "POST notifications/initialized s2 v", "POST tools/call s2 v", "DELETE s2 v",
	} {
		assert.Equal(t, want, await(t, heard))
	}
}

func TestA400EndsTheSessionOnlyIfItSaysSo(t *testing.T) {
	t.Parallel()
	for body, wantSessions := range map[string]int32{
		`{"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`: 2,
		`{"error":{"code":-32000,"message":"Bad Request: Server not initialized"}}`:       2,
		`Invalid or missing session ID`:                               2,
		`{"error":{"code":-32602,"message":"the amount is missing"}}`: 1,
	} {
		var sessions, calls atomic.Int32
		r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
			switch req.RPC {
			case "initialize":
				w.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Add(1)))
				fmt.Fprintf(w, `{"id":%s,"result":{}}`, req.ID)
			case "tools/call":
				calls.Add(1)
				http.Error(w, body, http.StatusBadRequest)
			}
		})
		r.ask(initialize)
		assert.Contains(t, r.ask(call), "400 Bad Request")
		assert.Equal(t, pong, r.ask(ping))
		assert.Equal(t, wantSessions, sessions.Load(), body)
		assert.EqualValues(t, 1, calls.Load())
	}
}

func TestANumberedStreamIsResumedAndTheCallNotRepeated(t *testing.T) {
	t.Parallel()
	var posts atomic.Int32
	r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
		if req.Method == http.MethodPost {
			posts.Add(1)
			stream(w, "id: 7\ndata:")
		} else if req.Header.Get("Last-Event-Id") == "7" {
			stream(w, "id: 8\ndata: "+done)
		}
	})
	assert.Equal(t, done, r.ask(call))
	assert.EqualValues(t, 1, posts.Load())
}

func TestAServerThatAsksToBePolledIsPolledUntilItAnswers(t *testing.T) {
	t.Parallel()
	var polls atomic.Int32
	r := start(t, remote.Flags{}, func(w http.ResponseWriter, req request) {
		switch {
		case req.Method == http.MethodPost:
			stream(w, "id: 7\nretry: 1\ndata:")
		case polls.Add(1) < 6:
			stream(w, ": not yet")
		default:
			stream(w, "id: 8\ndata: "+done)
		}
	})
	assert.Equal(t, done, r.ask(call))
}

func TestAStreamIsNotResumedBeforeItsRetry(t *testing.T) {
	t.Parallel()
	r := start(t, remote.Flags{Timeout: 2 * time.Second}, func(w http.ResponseWriter, req request) {
		assert.NotEqual(t, http.MethodGet, req.Method)
		stream(w, "id: 7\nretry: 3600000\ndata:")
	})
	assert.Contains(t, r.ask(call), "has said nothing")
}

func TestAnEchoedCredentialIsHidden(t *testing.T) {
	t.Setenv("CRM", "plain/words-7\n")
	flags := remote.Flags{Headers: []string{"Authorization: Bearer ${CRM}", "X-Region: eu-central-1"}}
	r := start(t, flags, func(w http.ResponseWriter, req request) {
		assert.Equal(t, "Bearer plain/words-7", req.Header.Get("Authorization"))
		if string(req.ID) == "1" {
			fmt.Fprint(w, `{"id":1,"result":"plain\/words-7 in eu-central-1"}`)
		} else {
			http.Error(w, `{"error":{"code":1,"message":"plain/words-7 has expired"}}`, http.StatusUnauthorized)
		}
	})
	assert.Equal(t, `{"id":1,"result":"[REDACTED] in eu-central-1"}`, r.ask(call))
	assert.Contains(t, r.ask(`{"id":2,"method":"a"}`), "401 Unauthorized ([REDACTED] has expired)")
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string]remote.Flags{
		"whole address": {URL: "h.test/s3cr3t"},
		"--allow-http":  {URL: "http://h.test/s3cr3t"},
		"'Name: value'": {URL: "https://h.test", Headers: []string{"Bearer s3cr3t"}},
		"on one line":   {URL: "https://h.test", Headers: []string{"A: s3cr3t\r\nB: c"}},
		"is not set":    {URL: "https://h.test", Headers: []string{"A: a$s3cr3t"}},
		"negative":      {URL: "https://h.test", Timeout: -1},
	} {
		_, err := remote.NewEndpoint(flags)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cr3t")
	}
}
