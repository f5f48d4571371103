// Package postgres keeps the policies, approvals, counts and audit trails of many
// tenants in PostgreSQL, for a service that runs as several replicas.
//
// A process opens one [DB], and a registry for each tenant:
//
//	db, err := postgres.Open(ctx, pool)
//	...
//	reg, err := hooks.OpenStore(db.Tenant("acme"), hooks.WithLayer("company", db.Tenant("company")))
//
// A change made through one registry reaches all the others that read the same
// policy, in any process, by LISTEN/NOTIFY. A poll finds what that misses. All
// tenants share one listening connection and one poll, so an idle tenant holds
// no goroutine and no connection.
//
// While the database is away, open registries dispatch on the last policy that
// they read, and a change fails. They catch up when it is back.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hooks/hooks"
)

// ErrUncertain marks a change that was sent to the database and not answered.
// It may have been saved, so look before making it again. After any other error
// of this package nothing was changed.
var ErrUncertain = errors.New("the change may or may not have been saved")

var errClosed = errors.New("the DB is closed")

// A DB is the stores of all tenants in one database. It is safe for concurrent use.
type DB struct {
	settings
	pool        *pgxpool.Pool
	watchers    watchers
	askWatchers askWatchers
	audit       auditQueue
	hasAudit    bool // the role may use the tables of audit.sql
	outage      outage

	life     context.Context // ends with Close
	end      context.CancelFunc
	listener sync.WaitGroup
}

// Open creates the tables if they are missing, in the first schema of the pool's
// search_path, and starts to listen for changes. Any number of processes may do
// so at once. The context bounds only Open itself.
//
// The pool must lead to the primary server, directly or through a pooler such as
// PgBouncer. It stays the caller's to close, after the DB. The DB keeps one
// connection beyond the pool's limit.
func Open(ctx context.Context, pool *pgxpool.Pool, opts ...Option) (*DB, error) {
	if pool == nil {
		return nil, errors.New("postgres: the pool is nil")
	}
	db := &DB{pool: pool}
	if err := db.configure(opts); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	db.life, db.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := db.do(ctx, db.prepare); err != nil {
		db.end()
		return nil, fmt.Errorf("postgres: open: %w", err)
	}
	db.listener.Go(db.listen)
	if db.retention != nil {
		db.audit.running.Go(db.retain)
	}
	return db, nil
}

// Tenant returns the store of one tenant, which shares no key with any other.
// It makes no query, and a tenant needs no creating.
//
// A name is 1 to 512 bytes of UTF-8 without NUL, and is compared byte for byte.
// With any other, each use of the store fails with [fs.ErrInvalid].
func (db *DB) Tenant(name string) hooks.Store { return &tenant{db, name} }

// Close stops listening, and waits for the reloads that are under way. From then
// on the tenants' stores fail, as if the database were away. A second call does nothing.
func (db *DB) Close() {
	db.end()
	db.listener.Wait()
	db.watchers.calls.close()
	db.audit.close()
}

// An Option configures a [DB]. A nil Option does nothing, and one with a value
// out of range makes [Open] fail.
type Option func(*settings)

type settings struct {
	timeout    time.Duration
	pollEvery  time.Duration // while notifications arrive
	pollPooled time.Duration // while none can
	listenPool *pgxpool.Pool
	retention  *time.Duration // of the audit trail; nil for ever
	logger     *slog.Logger
}

func (s *settings) configure(opts []Option) error {
	*s = settings{timeout: 5 * time.Second, pollEvery: 10 * time.Second, pollPooled: time.Second}
	for _, opt := range opts {
		if opt != nil {
			opt(s)
		}
	}
	if s.logger == nil {
		s.logger = slog.New(slog.DiscardHandler)
	}
	switch {
	case s.timeout <= 0:
		return errors.New("WithTimeout: the timeout must be positive")
	case s.pollEvery <= 0:
		return errors.New("WithPollInterval: the interval must be positive")
	case s.retention != nil && *s.retention <= 0:
		return errors.New("WithAuditRetention: the time must be positive")
	}
	return nil
}

// WithTimeout bounds each query, with its wait for a connection. The default is 5 seconds.
func WithTimeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// WithPollInterval sets how often the DB looks for changes of which it was not
// notified, which also tests its connection. The default is 10 seconds, or
// 1 second behind a pooler, where the poll is all that finds them.
func WithPollInterval(d time.Duration) Option {
	return func(s *settings) {
		s.pollEvery = d
		s.pollPooled = d
	}
}

// WithListenPool has the DB take the one connection on which it listens and polls from
// another pool. Behind a pooler, give one that leads straight to the server, and changes
// arrive at once.
func WithListenPool(direct *pgxpool.Pool) Option { return func(s *settings) { s.listenPool = direct } }

// WithLogger logs a warning when changes stop arriving, and information when they
// arrive again. By default nothing is printed.
func WithLogger(l *slog.Logger) Option { return func(s *settings) { s.logger = l } }
