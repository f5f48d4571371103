package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Update edits a row under its lock, in two round trips. Replicas that count against one
// limit take turns in the database's own queue.
func (t *tenant) Update(ctx context.Context, key string, edit func(old []byte) ([]byte, error)) (err error) {
	defer t.explain(&err, "update", key)
	if err := t.check(key); err != nil {
		return err
	}
	u := update{tenant: t, key: key, edit: edit, id: rand.Int64()}
	var sent error // the failure of a write, which must not be made again
	err = t.db.read(ctx, func(ctx context.Context, conn connection) error {
		for {
			done, err := u.try(ctx, conn)
			if errors.Is(err, ErrUncertain) {
				sent = err
				return nil
			}
			if done || err != nil {
				return err
			}
		}
	})
	if sent != nil && !t.wrote(ctx, key, u.id) {
		return sent
	}
	return err
}

// An update is one call of Update.
type update struct {
	*tenant
	key  string
	edit func(old []byte) ([]byte, error)
	id   int64
}

// try is one transaction. An absent row has no lock, so it is not done if another has just made the row.
func (u *update) try(ctx context.Context, conn connection) (done bool, err error) {
	defer rollBack(ctx, conn)
	old, err := u.lock(ctx, conn)
	if err != nil {
		return false, err
	}
	value, err := u.edit(old)
	if err := cmp.Or(err, checkValue(value)); err != nil {
		return false, err
	}
	if (old == nil) == (value == nil) && bytes.Equal(old, value) {
		return true, nil
	}
	return u.commit(ctx, conn, old, value)
}

func rollBack(ctx context.Context, conn connection) {
	const idle = 'I'
	if conn.PgConn().TxStatus() != idle {
		_, _ = conn.Exec(ctx, `ROLLBACK`) // or else the pool drops the connection
	}
}

// lock begins the transaction, and returns the row's value. If this replica then falls silent,
// the server takes the lock away before those who wait for it give up.
func (u *update) lock(ctx context.Context, conn connection) ([]byte, error) {
	maxHeld, maxWait := u.db.timeout/2, u.db.timeout*9/10
	var b pipeline
	b.add(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	b.add(`SELECT set_config('idle_in_transaction_session_timeout', $1, true), set_config('lock_timeout', $2, true)`,
		milliseconds(maxHeld), milliseconds(maxWait))
	b.add(`SELECT value FROM hooks_store WHERE tenant = $1 AND key = $2 FOR UPDATE`, []byte(u.name), []byte(u.key))
	results, err := b.run(ctx, conn)
	switch {
	case hasCode(err, lockNotAvailable):
		return nil, fmt.Errorf("other transactions have kept the row locked for %v: %w", maxWait, err)
	case err != nil || len(results[2].Rows) == 0:
		return nil, err
	}
	return append([]byte{}, results[2].Rows[0][0]...), nil
}

// milliseconds returns the value of a timeout setting, to which 0 would mean none.
func milliseconds(d time.Duration) []byte {
	return strconv.AppendInt(nil, min(max(d.Milliseconds(), 1), math.MaxInt32), 10)
}

func (u *update) commit(ctx context.Context, conn connection, old, value []byte) (done bool, err error) {
	statement := `UPDATE hooks_store SET value = $3, write_id = $4 WHERE tenant = $1 AND key = $2`
	args := [][]byte{[]byte(u.name), []byte(u.key), value, binary.BigEndian.AppendUint64(nil, uint64(u.id))}
	switch {
	case value == nil:
		statement, args = `DELETE FROM hooks_store WHERE tenant = $1 AND key = $2`, args[:2]
	case old == nil:
		statement = insertRow
	}
	var b pipeline
	b.add(announcing(u.key, statement), args...)
	b.add(`COMMIT`)
	results, err := b.run(ctx, conn)
	if err != nil {
		return false, writeError(err)
	}
	return results[0].CommandTag.RowsAffected() == 1, nil
}

// A pipeline sends unnamed statements in one round trip. Arguments and results are in the
// binary format, in which a text and a bytea are just their bytes.
type pipeline struct{ batch pgconn.Batch }

func (p *pipeline) add(sql string, args ...[]byte) {
	formats := []int16{pgx.BinaryFormatCode}
	p.batch.ExecParams(sql, args, nil, formats, formats)
}

func (p *pipeline) run(ctx context.Context, conn connection) ([]*pgconn.Result, error) {
	return conn.PgConn().ExecBatch(ctx, &p.batch).ReadAll()
}
