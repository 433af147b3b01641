package store_test

import (
	"database/sql"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/test/pgtest"
)

// Every test here runs on SQLite, and again on PostgreSQL in a second process
// that has a database's URL in this variable.
const postgresVariable = "WATCHERD_TEST_POSTGRES"

func TestOnPostgreSQL(t *testing.T) {
	needSQLite(t)
	// -run TestOnPostgreSQL/Lease picks among the tests.
	_, pattern, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	// The tests that wait out a timeout do so together, however few the cores.
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=5m", "-test.parallel=8", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), postgresVariable+"="+pgtest.Start(t).Database(t))
	t.Parallel()
	out, err := cmd.CombinedOutput()
	t.Logf("\n%s", out)
	must(t, err)
}

func onPostgres() bool { return os.Getenv(postgresVariable) != "" }

func needSQLite(t *testing.T) {
	if onPostgres() {
		t.Skip("only for SQLite")
	}
}

func needPostgres(t *testing.T) {
	if !onPostgres() {
		t.Skip("runs within TestOnPostgreSQL")
	}
}

// emptyDatabase returns a value for [store.Options.Path].
func emptyDatabase(t *testing.T) string {
	if onPostgres() {
		return pgtest.Beside(t, os.Getenv(postgresVariable))
	}
	return filepath.Join(t.TempDir(), "watcherd.db")
}

// direct connects to a store's database behind its back.
func direct(t *testing.T, path string) *sql.DB {
	t.Helper()
	driver := "sqlite"
	if strings.HasPrefix(path, "postgres") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, path)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func column(t *testing.T, db *sql.DB, query string) (values []string) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	return values
}

// rowCounts has an entry for every table.
func rowCounts(t *testing.T, db *sql.DB) map[string]int {
	t.Helper()
	tables := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if onPostgres() {
		tables = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	counts := map[string]int{}
	for _, table := range column(t, db, tables) {
		var count int
		must(t, db.QueryRowContext(t.Context(), `SELECT count(*) FROM `+table).Scan(&count))
		counts[table] = count
	}
	return counts
}
