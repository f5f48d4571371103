package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// pruneAtOnce bounds how long retention keeps a tenant's calls from their lines.
const pruneAtOnce = 2000

// WithAuditRetention has the DB remove the lines of every tenant's audit trail that are older
// than d. It looks at the start, and then every hour. By default lines stay for ever.
func WithAuditRetention(d time.Duration) Option { return func(s *settings) { s.retention = &d } }

// Prune removes the lines that were written before a time, by the database's clock, and
// returns how many. The chain of the others still verifies.
func (t *AuditTrail) Prune(ctx context.Context, before time.Time) (removed int64, err error) {
	for {
		counts, err := query[struct{ Lines int64 }](ctx, t, `SELECT hooks_audit_prune(@tenant, @before, @most)`,
			pgx.NamedArgs{"before": before, "most": pruneAtOnce})
		if err != nil {
			return removed, err
		}
		removed += counts[0].Lines
		if counts[0].Lines < pruneAtOnce {
			return removed, nil
		}
	}
}

// retain prunes the trails until the DB is closed. Any number of replicas may do so at once.
func (db *DB) retain() {
	ticker := time.NewTicker(time.Hour)
	defer ticker.Stop()
	for {
		if err := db.pruneAll(time.Now().Add(-*db.retention)); err != nil && db.life.Err() == nil {
			db.logger.Warn("postgres: old lines of the audit trail cannot be removed", "error", err)
		}
		select {
		case <-db.life.Done():
			return
		case <-ticker.C:
		}
	}
}

func (db *DB) pruneAll(before time.Time) error {
	tenants, err := db.AuditTenants(db.life)
	for _, name := range tenants {
		_, failure := db.Audit(name).Prune(db.life, before)
		err = cmp.Or(err, failure) // one tenant's trouble must not keep the others' lines
	}
	return err
}
