package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

// An AuditTrail holds the calls of one tenant, from every replica. It is the sink of a
// registry on [DB.Tenant], unless that is given [hooks.WithDir] or [hooks.WithAuditSink].
type AuditTrail struct {
	db     *DB
	tenant string
}

var (
	_ hooks.AuditCounter = (*AuditTrail)(nil)
	_ hooks.AuditChain   = (*AuditTrail)(nil)
	_ hooks.AuditStore   = (*tenant)(nil)
	_ hooks.TenantStore  = (*tenant)(nil)
)

// Audit returns the audit trail of a tenant, whose name is as for [DB.Tenant]. It makes no query.
func (db *DB) Audit(tenant string) *AuditTrail { return &AuditTrail{db: db, tenant: tenant} }

// AuditTenants returns the names of the tenants that have ever had a line, in order.
func (db *DB) AuditTenants(ctx context.Context) (names []string, err error) {
	err = db.read(ctx, func(ctx context.Context, conn connection) (err error) {
		rows, _ := conn.Query(ctx, `SELECT tenant FROM hooks_audit_heads ORDER BY tenant`)
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("postgres: list the audit trails: %w", err)
	}
	return names, nil
}

func (t *tenant) Tenant() string { return t.name }

func (t *tenant) AuditSink() hooks.AuditSink {
	if !t.db.hasAudit {
		return nil
	}
	return t.db.Audit(t.name)
}

// query runs a statement that can safely run again, with the tenant as @tenant, and
// returns its rows as structs whose fields are in the order of the columns.
func query[Row any](ctx context.Context, t *AuditTrail, sql string, args pgx.NamedArgs) (found []Row, err error) {
	args["tenant"] = t.tenant
	err = t.try(ctx, func(ctx context.Context, conn connection) (err error) {
		rows, _ := conn.Query(ctx, sql, args)
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
		return err
	})
	return found, err
}

// try calls f until it has neither met a dead connection nor lost a race.
func (t *AuditTrail) try(ctx context.Context, f func(context.Context, connection) error) error {
	if err := checkText("a tenant's name", t.tenant, maxName); err != nil {
		return t.explain(err)
	}
	err := t.db.read(ctx, func(ctx context.Context, conn connection) error {
		err := f(ctx, conn)
		for hasCode(err, serializationFailure) { // if the default isolation is above READ COMMITTED
			err = f(ctx, conn)
		}
		return err
	})
	if hasCode(err, undefinedTable) || hasCode(err, undefinedFunction) || hasCode(err, insufficientPrivilege) {
		err = fmt.Errorf("%w: %s", err, auditAdvice)
	}
	return t.explain(err)
}

// explain adds to an error whose trail it is about.
func (t *AuditTrail) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("postgres: the audit trail of tenant %.80q: %w", t.tenant, err)
}
