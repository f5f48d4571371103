package postgres

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "hooks_policy"

	// revision differs for each version of a row. Its xmin covers a change made in
	// plain SQL, and its write_id a transaction id that is reused after a failover.
	revision = `hooks_store.xmin::text || '.' || write_id::text`

	// announce ends a statement that changes a policy. The payload is only a hint to
	// read the table, so a false one costs a reload and changes nothing. After a
	// DELETE it has the last revision, which is why a notification always counts.
	announce = ` RETURNING pg_notify('` + channel + `', ` + revision + ` || ' ' || tenant)`
)

// The bounds of the pause before the listener connects again.
const (
	minPause = 50 * time.Millisecond
	maxPause = 2 * time.Second
)

// listen brings changes to the watchers until the DB is closed.
func (db *DB) listen() {
	pause, away := minPause, false
	for {
		err := db.follow(func() {
			db.outage.end()
			if away {
				db.logger.Info("postgres: changes of policies arrive again")
			}
			pause, away = minPause, false
		})
		if db.life.Err() != nil {
			return
		}
		if db.listenPool == nil { // or else the database may well be within reach of the calls
			err = db.outage.failed(time.Now(), err)
		}
		if !away {
			db.logger.Warn("postgres: changes of policies do not arrive; reconnecting", "error", err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
			pause, away = min(2*pause, maxPause), true
		case <-db.life.Done():
			return
		}
	}
}

// follow listens and polls on one connection until that fails. It calls upToDate
// after each poll. The first comes after LISTEN, so no change falls between the two.
func (db *DB) follow(upToDate func()) error {
	conn, err := db.hijack()
	if err != nil {
		return err
	}
	defer db.hangUp(conn)
	pollEvery, err := db.subscribe(conn)
	if err != nil {
		return err
	}
	for {
		if err := db.poll(conn); err != nil {
			return err
		}
		if err := db.pollAsks(conn); err != nil {
			return err
		}
		upToDate()
		if err := db.receive(conn, pollEvery); err != nil {
			return err
		}
	}
}

// hijack takes a connection out of the pool for good, so that it has been
// through the host's hooks for credentials and setup.
func (db *DB) hijack() (connection, error) {
	ctx, cancel := context.WithTimeout(db.life, db.timeout)
	defer cancel()
	pooled, err := acquire(ctx, cmp.Or(db.listenPool, db.pool))
	if err != nil {
		return connection{}, err
	}
	return connection{pooled.Hijack()}, nil
}

// subscribe listens for changes, and returns how often to poll besides. Behind a pooler it
// only polls, as the LISTEN would stay on a connection that other clients go on to use.
func (db *DB) subscribe(conn connection) (pollEvery time.Duration, err error) {
	ctx, cancel := context.WithTimeout(db.life, db.timeout)
	defer cancel()
	if pooled, err := conn.isPooled(ctx); err != nil || pooled {
		return db.pollPooled, err
	}
	for _, name := range []string{channel, askChannel} {
		if _, err := conn.Exec(ctx, `LISTEN `+name); err != nil {
			return 0, err
		}
	}
	return db.pollEvery, nil
}

func (db *DB) hangUp(conn connection) {
	ctx, cancel := context.WithTimeout(context.Background(), db.timeout)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed whatever the server says
}

// poll reads the revision of every watched policy, which is "" for an absent one.
func (db *DB) poll(conn connection) error {
	ctx, cancel := context.WithTimeout(db.life, db.timeout)
	defer cancel()
	rows, _ := conn.Query(ctx, `
		SELECT name, coalesce(`+revision+`, '')
		FROM unnest($1::text[]) AS name LEFT JOIN hooks_store ON tenant = name AND key = $2`,
		db.watchers.tenants(), policyKey)
	var name, rev string
	_, err := pgx.ForEachRow(rows, []any{&name, &rev}, func() error {
		db.watchers.found(name, rev)
		return nil
	})
	return err
}

// receive passes notifications on until it is time to poll.
func (db *DB) receive(conn connection, pollEvery time.Duration) error {
	ctx, cancel := context.WithTimeout(db.life, pollEvery)
	defer cancel()
	for ctx.Err() == nil {
		switch n, err := conn.WaitForNotification(ctx); {
		case n != nil && n.Channel == askChannel:
			key, name, _ := strings.Cut(n.Payload, " ")
			db.askWatchers.changed(name, key)
		case n != nil:
			rev, name, _ := strings.Cut(n.Payload, " ")
			db.watchers.changed(name, rev)
		case err == nil: // the pool has an OnNotification of its own, which took it
			return nil
		case !errors.Is(err, context.DeadlineExceeded):
			return err
		}
	}
	return db.life.Err()
}
