package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A connection prepares no statement by name, whatever the pool's default is. Behind a
// pooler the next transaction may run on another connection to the server.
//
// Run the statements of a transaction on the connection too, and not on its [pgx.Tx].
type connection struct{ *pgx.Conn }

func unnamed(args []any) []any { return append([]any{pgx.QueryExecModeExec}, args...) }

func (c connection) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return c.Conn.Exec(ctx, sql, unnamed(args)...)
}

func (c connection) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return c.Conn.Query(ctx, sql, unnamed(args)...)
}

func (c connection) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return c.Conn.QueryRow(ctx, sql, unnamed(args)...)
}

// isPooled reports whether a pooler stands before the server. It greets its clients with a
// process id of its own making.
func (c connection) isPooled(ctx context.Context) (bool, error) {
	var pid uint32
	err := c.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid)
	return pid != c.PgConn().PID(), err
}

// do lends f a connection, for no longer than the timeout.
func (db *DB) do(ctx context.Context, f func(context.Context, connection) error) error {
	if db.life.Err() != nil {
		return errClosed
	}
	start := time.Now()
	bounded, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	answered := false
	conn, err := acquire(bounded, db.pool)
	if err == nil {
		defer conn.Release()
		err = f(bounded, connection{conn.Conn()})
		answered = err == nil || !conn.Conn().IsClosed()
	}
	switch {
	case ctx.Err() != nil:
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return db.outage.failed(start, fmt.Errorf("no answer within %v: %w", db.timeout, err))
	case !answered:
		return db.outage.failed(start, err)
	}
	db.outage.end()
	return err
}

func acquire(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Conn, error) {
	conn, err := pool.Acquire(ctx)
	if err == nil {
		return conn, nil
	}
	stat := pool.Stat()
	switch {
	case ctx.Err() != nil && stat.AcquiredConns() == stat.MaxConns():
		return nil, fmt.Errorf("all %d connections of the pool were in use: %w", stat.MaxConns(), err)
	case errors.Is(err, context.Canceled):
		return nil, err
	case errors.Is(err, fs.ErrNotExist):
		// The socket of a stopped server does not exist. Wrapped, that would tell a
		// registry that the policy does not, and it would open with no gates.
		return nil, errors.New("cannot reach the database: " + err.Error())
	}
	return nil, fmt.Errorf("cannot reach the database: %w", err)
}

// read is do for an f that can safely run again. It gets past the dead
// connections that a restart of the server leaves in the pool.
func (db *DB) read(ctx context.Context, f func(context.Context, connection) error) error {
	for tries := int32(0); ; tries++ {
		dead := false
		err := db.do(ctx, func(ctx context.Context, conn connection) error {
			err := f(ctx, conn)
			dead = err != nil && conn.IsClosed() && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
			return err
		})
		if !dead || tries == db.pool.Stat().MaxConns() {
			return err
		}
	}
}
