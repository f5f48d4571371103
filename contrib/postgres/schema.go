package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed schema.sql audit.sql
var scripts embed.FS

const (
	format     = 1            // the version of the tables that each script creates
	schemaLock = 0x686f6f6b73 // the advisory lock for creating them: "hooks" in ASCII
)

// The SQLSTATE codes that are handled.
const (
	undefinedFunction     = "42883"
	insufficientPrivilege = "42501"
	undefinedTable        = "42P01"
	serializationFailure  = "40001"
	lockNotAvailable      = "55P03"
)

func hasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}

// prepare makes sure that the database has tables that this package can use.
func (db *DB) prepare(ctx context.Context, conn connection) error {
	// In another encoding, one tenant's name could fail the poll for all.
	if enc := conn.PgConn().ParameterStatus("server_encoding"); enc != "UTF8" && enc != "SQL_ASCII" {
		return fmt.Errorf("the database has the encoding %s: use one created with ENCODING 'UTF8'", enc)
	}
	if err := (schema{file: "schema.sql", formatTable: "hooks_format"}).ensure(ctx, conn); err != nil {
		return err
	}
	// A role that was given just what the store needs must go on working, without a trail here.
	err := schema{file: "audit.sql", formatTable: "hooks_audit_format"}.ensure(ctx, conn)
	if hasCode(err, insufficientPrivilege) {
		db.logger.Warn("postgres: the database keeps no audit trail: "+auditAdvice, "error", err)
		return nil
	}
	db.hasAudit = err == nil
	return err
}

const auditAdvice = "run audit.sql of contrib/postgres, and grant this role the use of its tables"

// A schema is a script that creates tables, one of which holds their format.
type schema struct{ file, formatTable string }

// ensure looks before it creates, so a role that may not create the tables can use them.
func (s schema) ensure(ctx context.Context, conn connection) error {
	if err := s.checkFormat(ctx, conn); !hasCode(err, undefinedTable) {
		return err
	}
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(pgx.Tx) error {
		return s.create(ctx, conn)
	})
	if err != nil {
		return fmt.Errorf("cannot create the tables of %s: %w", s.file, err)
	}
	return s.checkFormat(ctx, conn)
}

func (s schema) create(ctx context.Context, conn connection) error {
	// Two sessions that run CREATE TABLE IF NOT EXISTS at once can both try to create it.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(schemaLock)); err != nil {
		return err
	}
	// The one that came second must not lock the tables that the first has begun to use.
	var created bool
	err := conn.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1)`,
		s.formatTable).Scan(&created)
	if err != nil || created {
		return err
	}
	script, err := scripts.ReadFile(s.file)
	if err != nil {
		return err
	}
	_, err = conn.PgConn().Exec(ctx, string(script)).ReadAll()
	return err
}

func (s schema) checkFormat(ctx context.Context, conn connection) error {
	var version int
	if err := conn.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM `+s.formatTable).Scan(&version); err != nil {
		return err
	}
	if version != format {
		return fmt.Errorf("the tables have format %d, and this program knows only %d (%s): "+
			"use the release that wrote them", version, format, s.formatTable)
	}
	return nil
}
