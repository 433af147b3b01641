package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	// writerSettings have the server end the transaction of a client that has
	// frozen or gone, whether it stopped sending or stopped reading, and so free its locks.
	writerSettings = `SET idle_in_transaction_session_timeout = '3s'; SET tcp_user_timeout = '3s';
		SET statement_timeout = '10s'; SET default_transaction_isolation = 'read committed'; SET jit = off`
	// readerSettings allow for a large answer on a slow link. A reader holds nobody up.
	readerSettings = `SET idle_in_transaction_session_timeout = '1min'; SET statement_timeout = '5min'; SET jit = off`
	// answerTimeout is how long the server may take over one statement or row before its connection counts as dead.
	answerTimeout  = 12 * time.Second
	connectTimeout = 5 * time.Second
	// migrationTimeout allows for building an index on a large table.
	migrationTimeout = 5 * time.Minute

	maxWriters = 2
)

var errNoAnswer = fmt.Errorf("the database did not answer for %s", answerTimeout)

func openPostgres(ctx context.Context, url string) (*database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, urlError(err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "watcherd")
	config.RuntimeParams["client_encoding"] = "UTF8"
	pool := func(connections int, settings string) *sql.DB {
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings)
			if err != nil {
				_ = conn.Close(ctx)
			}
			return err
		}))
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		// After a failover, the old server may still answer.
		pool.SetConnMaxLifetime(5 * time.Minute)
		return pool
	}
	db := &database{
		shared: true, writer: pool(maxWriters, writerSettings), readers: pool(maxReaders, readerSettings), lease: pool(1, writerSettings),
	}
	if err := migratePostgres(ctx, db.writer); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// urlError keeps the reason and drops the rest, in which the driver quotes the URL or a part of it.
func urlError(err error) error {
	text := err.Error()
	reason := regexp.MustCompile("^`: ([a-zA-Z_ ]+(\\(sslmode is invalid\\))?)").FindStringSubmatch(text[max(strings.LastIndex(text, "`: "), 0):])
	if reason == nil {
		return errors.New("the URL is not valid")
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", strings.TrimSpace(reason[1]), file)
	}
	return fmt.Errorf("the URL is not valid: %s", strings.TrimSpace(reason[1]))
}

// migratePostgres does all in one transaction, so that replicas may start
// together, and one that dies or freezes leaves neither a lock nor half a schema.
func migratePostgres(ctx context.Context, pool *sql.DB) error {
	ctx, watch := newWatchdog(ctx)
	defer watch.stop()
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return watch.explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	watch.allow(migrationTimeout)
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL statement_timeout = %d; SELECT pg_advisory_xact_lock(%d)`,
		migrationTimeout.Milliseconds(), lockNumber("migrations")))
	if err != nil {
		return err
	}
	version, err := postgresVersion(ctx, tx)
	if err != nil {
		return err
	}
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var known int64
	for _, name := range names {
		if known, err = goose.NumericComponent(name); err != nil {
			return err
		}
		if known <= version {
			continue
		}
		if err := applyToPostgres(ctx, tx, name, known); err != nil {
			return fmt.Errorf("migrate: %w", err)
		}
	}
	if version > known {
		return newerError(version, known)
	}
	return tx.Commit()
}

// postgresVersion makes the version table only if it is absent, so that a start without a migration needs no right to create.
func postgresVersion(ctx context.Context, tx *sql.Tx) (version int64, err error) {
	var exists bool
	var encoding string
	err = tx.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1), current_setting('server_encoding')`,
		versionTable).Scan(&exists, &encoding)
	switch {
	case err != nil:
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		err = fmt.Errorf("its encoding is %s, and must be UTF8", encoding)
	case exists:
		err = tx.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+versionTable).Scan(&version)
	default:
		_, err = tx.ExecContext(ctx, `CREATE TABLE `+versionTable+` (
			version_id BIGINT PRIMARY KEY, is_applied BOOLEAN NOT NULL, tstamp TIMESTAMPTZ NOT NULL DEFAULT now())`)
	}
	return version, err
}

func applyToPostgres(ctx context.Context, tx *sql.Tx, name string, version int64) error {
	script, err := migrations.ReadFile(path.Join("migrations/postgres", path.Base(name)))
	if errors.Is(err, fs.ErrNotExist) {
		script, err = migrations.ReadFile(name)
	}
	if err != nil {
		return err
	}
	// Prefix searches and cursors need text in byte order, as SQLite has it, whatever the database's locale.
	if _, err := tx.ExecContext(ctx, regexp.MustCompile(`\bTEXT\b`).ReplaceAllString(string(script), `TEXT COLLATE "C"`)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO `+versionTable+` (version_id, is_applied) VALUES ($1, TRUE)`, version)
	return err
}

func lockNumber(name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("watcherd " + name))
	return int64(hash.Sum64() >> 1)
}

// lockInstallation serializes an installation's writes, as SQLite does by
// itself, so that what a write has read stays true until it commits.
func (t *txn) lockInstallation() error {
	if !t.shared {
		return nil
	}
	_, err := t.tx.ExecContext(t.ctx, `SELECT pg_advisory_xact_lock($1)`, lockNumber("installation "+t.installation))
	return err
}

// clock is SQL for the database's time, in microseconds since 1970.
func (db *database) clock() string {
	if db.shared {
		return `CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)`
	}
	return `CAST(unixepoch('subsec') * 1000000 AS BIGINT)`
}

// renewer is a connection that other writes cannot use up.
func (db *database) renewer() *sql.DB {
	if db.shared {
		return db.lease
	}
	return db.writer
}
