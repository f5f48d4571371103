// Package pgtest gives tests a PostgreSQL database, and breaks connections to it.
package pgtest

import (
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/pgserver"
)

// Patience bounds every wait for something that must happen.
const Patience = pgserver.Patience

// New starts a server that is the test's own to stop and start.
func New(t testing.TB) *pgserver.Server {
	t.Helper()
	return pgserver.New(t)
}

var shared struct {
	sync.Mutex
	server    *pgserver.Server
	databases int
}

// Database returns the URL of a new database on a server that all tests share.
// TestMain must call [Cleanup].
func Database(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		shared.server = pgserver.Create(t)
	}
	shared.databases++
	name := fmt.Sprint("test", shared.databases)
	Exec(t, shared.server.URL(), "CREATE DATABASE "+name)
	return shared.server.URLOf(name)
}

// Cleanup removes the shared server, if there is one.
func Cleanup() {
	if shared.server != nil {
		shared.server.Remove()
	}
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}
