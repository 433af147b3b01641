package pgtest

import (
	"errors"
	"io/fs"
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

// reachPrograms mirrors a conda environment that the server's user cannot get
// to, such as one in a checkout under /root.
func (s *Server) reachPrograms(t testing.TB) {
	t.Helper()
	err := s.command("postgres", "--version").Run()
	prefix := filepath.Dir(s.bin)
	if _, notConda := os.Stat(filepath.Join(prefix, "conda-meta")); !errors.Is(err, fs.ErrPermission) || notConda != nil {
		check(t, err)
		return
	}
	mirror := filepath.Join(s.dir, "programs")
	for _, part := range []string{"bin", "lib", "share"} {
		check(t, os.CopyFS(filepath.Join(mirror, part), os.DirFS(filepath.Join(prefix, part))))
	}
	check(t, filepath.WalkDir(mirror, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, handOver(path))
	}))
	s.bin = filepath.Join(mirror, "bin")
}
