package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed schema.sql
var schema string

const (
	format     = 1            // the version of the tables that schema.sql creates
	schemaLock = 0x686f6f6b73 // the advisory lock for creating them: "hooks" in ASCII
)

// The SQLSTATE codes that are handled.
const (
	undefinedTable       = "42P01"
	serializationFailure = "40001"
)

func hasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}

// prepare makes sure that the database has tables that this package can use. It
// looks before it creates, so a role that may not create them can use them.
func prepare(ctx context.Context, conn connection) error {
	// In another encoding, one tenant's name could fail the poll for all.
	if enc := conn.PgConn().ParameterStatus("server_encoding"); enc != "UTF8" && enc != "SQL_ASCII" {
		return fmt.Errorf("the database has the encoding %s: use one created with ENCODING 'UTF8'", enc)
	}
	if err := checkFormat(ctx, conn); !hasCode(err, undefinedTable) {
		return err
	}
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(pgx.Tx) error {
		// Two sessions that run CREATE TABLE IF NOT EXISTS at once can both try to create it.
		if _, err := conn.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(schemaLock)); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, schema)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot create the tables of schema.sql: %w", err)
	}
	return checkFormat(ctx, conn)
}

func checkFormat(ctx context.Context, conn connection) error {
	var version int
	if err := conn.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM hooks_format`).Scan(&version); err != nil {
		return err
	}
	if version != format {
		return fmt.Errorf("the tables have format %d, and this program knows only %d: use the release that wrote them",
			version, format)
	}
	return nil
}
