package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// findPrograms returns the folder that holds initdb and postgres.
func findPrograms(t testing.TB) string {
	t.Helper()
	// Debian keeps them off PATH. The pattern is valid, so there is no error.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	for _, name := range append([]string{"postgres"}, debian...) {
		if program, err := exec.LookPath(name); err == nil {
			program, err = filepath.EvalSymlinks(program)
			check(t, err)
			return filepath.Dir(program)
		}
	}
	stop := t.Skip
	if os.Getenv("CI") != "" {
		stop = t.Fatal
	}
	stop("postgres is not on PATH, so NOTHING WAS TESTED against PostgreSQL: run `make test`, which installs it")
	return ""
}
