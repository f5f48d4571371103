// Package postgrestest starts PostgreSQL for the test of a host.
package postgrestest

import (
	"testing"

	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

// URL starts a server that ends with the test, and returns the URL of its database. It
// listens only on a unix socket. The test skips if PostgreSQL is not installed.
func URL(t testing.TB) string {
	t.Helper()
	return pgtest.New(t).URL()
}
