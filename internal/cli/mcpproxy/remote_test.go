package mcpproxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/cli/mcpproxy/catalog"
	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestTheFailuresOfARemoteServerReachTheClient(t *testing.T) {
	t.Parallel()
	var listStatus, calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if rawjson.Field(string(body), "method") == `"tools/call"` {
			calls.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.WriteHeader(int(listStatus.Load()))
		fmt.Fprint(w, answer(rawjson.Field(string(body), "id"), page(addTool)))
	}))
	defer server.Close()
	endpoint, err := remote.NewEndpoint(remote.Flags{URL: server.URL})
	require.NoError(t, err)

	dir, warn := t.TempDir(), func(error) {}
	reg := testreg.OpenIn(t, dir, `{"approvals": {},`+masks[1:])
	stdin, toProxy := io.Pipe()
	fromProxy, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- mcpproxy.Run(t.Context(), mcpproxy.Config{
			Registry: reg, Source: "crm", Scope: hooks.Scope{SessionID: "s", Dir: dir}, Remote: endpoint,
			Catalog: catalog.New(reg, hooks.FileStore(reg.Path()), "crm", warn),
			Stdin:   stdin, Stdout: stdout, Warn: warn, Grace: time.Minute,
		})
	}()
	client := side{t, bufio.NewReader(fromProxy), toProxy}

	listStatus.Store(http.StatusUnauthorized)
	client.say(call(1, "add", `{}`))
	assert.Regexp(t, `"id":1,"error".*the call was not sent.*401 Unauthorized`, client.hear())
	listStatus.Store(http.StatusOK)
	client.say(call(2, "add", `{}`))
	assert.Regexp(t, `"id":2,"error".*500 Internal Server Error. The tool may have run`, client.hear())

	require.NoError(t, toProxy.Close())
	assert.NoError(t, <-ended)
	assert.EqualValues(t, 1, calls.Load())
}
