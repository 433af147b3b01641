// Package pgtest runs a real PostgreSQL server on loopback for a test.
//
// It takes initdb and postgres from PATH or /usr/lib/postgresql. Without them
// the test is skipped, or fails when CI is set. PostgreSQL refuses to run as
// root, so under root it runs as nobody. Its clients are ordinary users with a
// password, and where it can it sorts text as English does, like a managed server.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is in each URL, for a test to check that it shows nowhere.
const Password = "pgtest-s3cret"

const patience = time.Minute

// Server is one PostgreSQL server.
type Server struct {
	dir, bin, port string
	cmd            *exec.Cmd
	exited         chan struct{}
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	bin := findPrograms(t)
	// The folders of t.TempDir are closed to other users.
	dir, err := os.MkdirTemp("", "pgtest-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, handOver(dir))
	s := &Server{dir: dir, bin: bin, port: freePort(t)}
	s.initialize(t)
	t.Cleanup(s.Stop)
	s.Restart(t)
	check(t, execute(t.Context(), s.url("postgres"), `CREATE ROLE watcherd LOGIN CREATEDB PASSWORD '`+Password+`'`))
	return s
}

func (s *Server) initialize(t testing.TB) {
	t.Helper()
	passwordFile := filepath.Join(s.dir, "password")
	check(t, os.WriteFile(passwordFile, []byte(Password), 0o600))
	check(t, handOver(passwordFile))
	args := []string{"--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"}
	if s.command("initdb", append(args, "--locale-provider=icu", "--icu-locale=en-US")...).Run() == nil {
		return
	}
	if out, err := s.command("initdb", args...).CombinedOutput(); err != nil {
		t.Fatalf("pgtest: initdb: %v (under root, the user nobody must be able to reach %s and %s)\n%s", err, s.bin, s.dir, out)
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"TZ=UTC0"}, childAttributes()
	return cmd
}

// Stop ends the server as a crash would, without a word to its clients. What they committed stays.
func (s *Server) Stop() {
	if s.cmd == nil {
		return
	}
	if s.cmd.Process.Signal(syscall.SIGQUIT) != nil {
		_ = s.cmd.Process.Kill() // It may have ended already.
	}
	<-s.exited
	s.cmd = nil
}

// Restart stops the server if it runs, and returns once it answers again on the same port.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	check(t, err)
	defer log.Close()
	cmd := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F", "-B", "32MB")
	cmd.Stdout, cmd.Stderr = log, log
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// The server dies with the thread that started it.
		runtime.LockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // The log says more than the status.
		}
	}()
	check(t, <-started)
	s.cmd, s.exited = cmd, exited

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		if err = execute(ctx, s.url("postgres"), `SELECT 1`); err == nil {
			return
		}
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("pgtest: postgres did not start: %v\n%s", err, said)
	}
}

func (s *Server) url(user string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%s/postgres?sslmode=disable", user, Password, s.port)
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	return Beside(t, s.url("watcherd"))
}

// Beside makes an empty database on the server of another, and returns its URL.
func Beside(t testing.TB, other string) string {
	t.Helper()
	address, err := url.Parse(other)
	check(t, err)
	name := "test_" + strings.ToLower(rand.Text()[:10])
	check(t, execute(t.Context(), other, `CREATE DATABASE `+name))
	address.Path = "/" + name
	return address.String()
}

func execute(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// freePort stays below the ports that the system gives out, one of which a
// client could take while the server is stopped.
func freePort(t testing.TB) string {
	t.Helper()
	const first, span = 12000, 8000
	start := time.Now().Nanosecond() / 1000
	for i := range span {
		port := fmt.Sprint(first + (start+i)%span)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			check(t, listener.Close())
			return port
		}
	}
	t.Fatal("pgtest: no free port")
	return ""
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
