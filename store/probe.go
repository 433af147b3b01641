package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether [Open] would work. It neither creates, locks nor migrates the store, so a daemon may be using it.
func Probe(ctx context.Context, path string) model.Check {
	check := model.Check{Subject: "store", What: Describe(path)}
	if err := CheckPath(path); err != nil {
		return check.Failed(err.Error(), "")
	}
	switch {
	case isPostgres(path):
		return probePostgres(ctx, check, path)
	case path == ":memory:":
		return check.Warned("it is in memory, so a restart repeats every alert", "Set store to a file's path.")
	}
	return probeSQLite(ctx, check, path)
}

func probeSQLite(ctx context.Context, check model.Check, path string) model.Check {
	const elsewhere = "Set store to a file in a folder that watcherd's user may write."
	path, err := filepath.Abs(path)
	if err != nil {
		return check.Failed(err.Error(), elsewhere)
	}
	// SQLite makes its log and the lock beside the file. Only a write proves that it may.
	scratch, err := os.CreateTemp(filepath.Dir(path), ".watcherd-probe-*")
	if errors.Is(err, fs.ErrNotExist) {
		return check.Failed("its folder does not exist", model.Command("mkdir", "-p", filepath.Dir(path)))
	} else if err != nil {
		return check.Failed("its folder cannot be written: "+errors.Unwrap(err).Error(), elsewhere)
	}
	_, _ = scratch.Close(), os.Remove(scratch.Name())

	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return check.Passed("it will be created at the first start")
	} else if err != nil {
		return check.Failed(err.Error(), elsewhere)
	}
	file.Close()
	query := readOnly
	if _, err := os.Stat(path + "-wal"); err != nil {
		query += "&immutable=1" // Otherwise even a reader leaves a log behind.
	}
	if err := checkVersion(ctx, fileURI(path, query)); errors.Is(err, ErrNewer) {
		return check.Failed(err.Error(), "Run the newer watcherd that wrote it.")
	} else if err != nil {
		return check.Failed(err.Error(), "Set store to another file.")
	}
	return check.Passed("it is a store that this version can use")
}

func probePostgres(ctx context.Context, check model.Check, url string) model.Check {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return check.Failed(urlError(err).Error(), "")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	connection, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return check.Failed(err.Error(), "Check the URL's host, user, password and database, which must exist.")
	}
	defer connection.Close(ctx)
	var exists, mayCreate, standby bool
	var schema string
	err = connection.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1), coalesce(current_schema(), 'public'),
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false), pg_is_in_recovery()`, versionTable).Scan(&exists, &schema, &mayCreate, &standby)
	grant := "GRANT USAGE, CREATE ON SCHEMA " + pgx.Identifier{schema}.Sanitize() + " TO " + pgx.Identifier{config.User}.Sanitize()
	switch {
	case err != nil:
		return check.Failed(err.Error(), "")
	case standby:
		return check.Failed("the server is a read-only standby", "Give the primary's address.")
	case !exists && !mayCreate:
		return check.Failed("the user may not create watcherd's tables", model.Command("psql", "-d", config.Database, "-c", grant))
	case !exists:
		return check.Passed("the tables will be created at the first start")
	}
	return check.Passed("the database answers, and has watcherd's tables")
}
