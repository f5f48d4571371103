package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// policyKey is the key of a policy. Its changes are announced, as those of asks are.
const policyKey = "hooks.json"

// A name and a key together fit in an index entry (2,704 bytes), and a name in
// the payload of a notification (8,000).
const (
	maxName  = 512
	maxKey   = 1024
	maxValue = 16 << 20
)

// A tenant is the hooks.Store of the rows that bear its name.
type tenant struct {
	db   *DB
	name string
}

func (t *tenant) Get(ctx context.Context, key string) (value []byte, err error) {
	defer t.explain(&err, "get", key)
	if err := t.check(key); err != nil {
		return nil, err
	}
	err = t.db.read(ctx, func(ctx context.Context, conn connection) error {
		return conn.QueryRow(ctx, `SELECT value FROM hooks_store WHERE tenant = $1 AND key = $2`, t.name,
			key).Scan(&value)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fs.ErrNotExist
	}
	if err == nil {
		t.db.askWatchers.read(t.name, key)
	}
	if err != nil && key == policyKey {
		// This may have been a reload, and nothing else would make its registry try again.
		t.db.watchers.forget(t.name)
	}
	return value, err
}

func (t *tenant) List(ctx context.Context, prefix string) (keys []string, err error) {
	defer t.explain(&err, "list", prefix)
	if err := t.check(cmp.Or(prefix, policyKey)); err != nil { // only a prefix may be empty
		return nil, err
	}
	err = t.db.read(ctx, func(ctx context.Context, conn connection) (err error) {
		rows, _ := conn.Query(ctx,
			`SELECT key FROM hooks_store WHERE tenant = $1 AND key >= $2 AND starts_with(key, $2) ORDER BY key`, t.name,
			prefix)
		keys, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return keys, err
}

const insertRow = `INSERT INTO hooks_store (tenant, key, value, write_id) VALUES ($1, $2, $3, $4)
	ON CONFLICT DO NOTHING`

func (t *tenant) Swap(ctx context.Context, key string, old, value []byte) (done bool, err error) {
	defer t.explain(&err, "swap", key)
	if err := cmp.Or(t.check(key), checkValue(value)); err != nil {
		return false, err
	}
	if value == nil {
		value = []byte{} // not NULL
	}
	id := rand.Int64()
	if old == nil {
		done, err = t.write(ctx, key, insertRow, t.name, key, value, id)
	} else {
		done, err = t.write(ctx, key,
			`UPDATE hooks_store SET value = $3, write_id = $4 WHERE tenant = $1 AND key = $2 AND value = $5`, t.name,
			key, value, id, old)
	}
	if errors.Is(err, ErrUncertain) && t.wrote(ctx, key, id) {
		return true, nil
	}
	return done, err
}

func (t *tenant) Delete(ctx context.Context, key string, old []byte) (done bool, err error) {
	defer t.explain(&err, "delete", key)
	if err := t.check(key); err != nil || old == nil {
		return false, err
	}
	return t.write(ctx, key, `DELETE FROM hooks_store WHERE tenant = $1 AND key = $2 AND value = $3`, t.name, key, old)
}

// Watch calls changed after each change of the policy, one call at a time, and
// once after the first poll. Stop waits for a call that is under way, so changed
// must not call it.
func (t *tenant) Watch(changed func()) (stop func()) {
	if t.check(policyKey) != nil {
		return func() {} // the name would fail the poll for all, and has no policy
	}
	return t.db.watchers.add(t.name, changed)
}

// write runs a statement that changes at most one row, and reports whether it did.
//
// A statement that got no answer is never sent again. Had it been saved, the second
// would report a lost race, and the caller would apply its edit twice.
func (t *tenant) write(ctx context.Context, key, statement string, args ...any) (done bool, err error) {
	statement = announcing(key, statement)
	err = t.db.do(ctx, func(ctx context.Context, conn connection) error {
		tag, err := conn.Exec(ctx, statement, args...)
		for hasCode(err, serializationFailure) { // if the default isolation is above READ COMMITTED
			tag, err = conn.Exec(ctx, statement, args...)
		}
		done = err == nil && tag.RowsAffected() == 1
		return writeError(err)
	})
	return done, err
}

// announcing returns a statement that changes a key, with the notification that is due.
func announcing(key, statement string) string {
	if key == policyKey { // NOTIFY serializes commits, which the counts could not afford
		return statement + announce
	}
	if strings.HasPrefix(key, askPrefix) {
		return statement + announceAsk
	}
	return statement
}

// writeError marks the failure of a write that may have been saved.
func writeError(err error) error {
	if err != nil && !rolledBack(err) && !pgconn.SafeToRetry(err) {
		return fmt.Errorf("%w: %w", ErrUncertain, err)
	}
	return err
}

// rolledBack reports whether the server refused the statement. A FATAL error does
// not say so, since it may come after the commit.
func rolledBack(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.SeverityUnlocalized == "ERROR"
}

// wrote reports whether the key is known to hold the write with that id. An equal
// value would prove nothing: two replicas that count a call write the same one.
func (t *tenant) wrote(ctx context.Context, key string, id int64) bool {
	var last int64
	err := t.db.read(ctx, func(ctx context.Context, conn connection) error {
		return conn.QueryRow(ctx, `SELECT write_id FROM hooks_store WHERE tenant = $1 AND key = $2`, t.name,
			key).Scan(&last)
	})
	return err == nil && last == id
}

func (t *tenant) check(key string) error {
	return cmp.Or(checkText("a tenant's name", t.name, maxName), checkText("a key", key, maxKey))
}

func checkValue(value []byte) error {
	if len(value) > maxValue {
		return fmt.Errorf("%w: the value has %d bytes, and the limit is %d", fs.ErrInvalid, len(value), maxValue)
	}
	return nil
}

func checkText(what, s string, limit int) error {
	if s == "" || len(s) > limit || !utf8.ValidString(s) || strings.Contains(s, "\x00") {
		return fmt.Errorf("%w: %s must be 1 to %d bytes of UTF-8 without NUL", fs.ErrInvalid, what, limit)
	}
	return nil
}

// explain adds to an error what was being done.
func (t *tenant) explain(err *error, op, key string) {
	if *err != nil {
		*err = fmt.Errorf("postgres: %s %.80q of tenant %.80q: %w", op, key, t.name, *err)
	}
}
