package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type postgres struct {
	url     string
	options endpoint.Options
}

func (p postgres) open(bool) (*sql.DB, error) {
	config, err := pgx.ParseConfig(p.url)
	if err != nil {
		return nil, errNotURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, live.FirstContact)
	config.User = p.options.Text("username", config.User)
	config.Password = p.options.Text("password", config.Password)
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// Behind a pooler, a statement with a name would outlive us on someone else's
		// connection. This mode names none, and is safe inside a transaction.
		config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	}
	return stdlib.OpenDB(*config), nil
}

func (postgres) quoteTable(name string) string {
	return pgx.Identifier(strings.SplitN(name, ".", 2)).Sanitize()
}

func (postgres) rawQuery(query string, _ []*sql.ColumnType) string { return query }

func (postgres) typeName(t tuple.Type) string {
	if t == tuple.Timestamp {
		return "TIMESTAMPTZ"
	}
	return standardTypeName(t)
}

func (postgres) placeholder(n int) string { return "$" + strconv.Itoa(n) }

// prepare looks before it creates, since even IF NOT EXISTS needs the right to create.
func (postgres) prepare(ctx context.Context, db *sql.DB, table, create string) (mayReplace bool, _ error) {
	// Both are null if there is no such table.
	const rights = `SELECT has_table_privilege(to_regclass($1), 'SELECT') AND has_table_privilege(to_regclass($1), 'UPDATE')`
	err := inTransaction(ctx, db, func(tx *sql.Tx) error {
		var granted *bool
		if err := tx.QueryRowContext(ctx, rights, table).Scan(&granted); err != nil {
			return err
		}
		mayReplace = granted == nil || *granted
		if granted != nil {
			return nil
		}
		_, err := tx.ExecContext(ctx, create)
		return err
	})
	return mayReplace, err
}

// classify goes by the classes in the manual's appendix "PostgreSQL Error Codes".
func (postgres) classify(err error) error {
	fault, ok := errors.AsType[*pgconn.PgError](err)
	if unreachable, is := errors.AsType[*net.OpError](err); is && !ok && unreachable.Op == "dial" {
		return unreachable // the driver gives it once for each way that it tried, a line each
	}
	if !ok || len(fault.Code) < 2 {
		return err
	}
	const noSuchConstraint = "42P10"
	if fault.Code == noSuchConstraint {
		return live.Refuse(fmt.Errorf("%w: %w", errNoKey, err))
	}
	switch fault.Code[:2] {
	case "22", "23", "P0": // a bad value, a broken constraint, an exception from a trigger
		return live.Unfit(err)
	case "0A", "28", "3D", "3F", "42": // no such feature, account, database, schema, column or right
		return live.Refuse(err)
	}
	return err
}
