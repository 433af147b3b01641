package store_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/pgtest"
)

func TestTextIsInByteOrderWhateverTheLocale(t *testing.T) {
	s := open(t, options(t))
	ids := strings.Fields("é b a_b a.b a-b B A")
	for _, id := range ids {
		save(t, s, finding(id, 1))
	}
	var seen []string
	for q := (model.Query{Limit: 2}); len(seen) == 0 || q.Cursor != ""; {
		page, cursor := list(t, s, q)
		seen, q.Cursor = append(seen, page...), cursor
	}
	same(t, "pages", seen, ids)
	got, _ := list(t, s, model.Query{Resource: "k8s://prod/shop/deployment/a-"})
	same(t, "prefix", got, []string{"a-b"})
}

func TestNoTextCanStopACommit(t *testing.T) {
	s, ctx := open(t, options(t)), t.Context()
	// Random, so that it does not compress to fit an index.
	odd := "\x00\xff"
	for len(odd) < 10000 {
		odd += rand.Text()
	}
	f := finding("a", 1)
	f.Resource, f.Change = "/subscriptions/"+odd, &model.Attribution{Actor: odd}
	b := batch(f)
	b.Changes = []model.Change{{CorrelationID: odd + "1", Resource: odd, Owner: odd}, {CorrelationID: odd + "2", Resource: odd}}
	b.Memories = []model.Memory{{Key: odd + "1", Value: []byte("1")}, {Key: odd + "2", Value: []byte("2")}}
	b.Rejects = []model.Reject{{Where: odd, Reason: odd}}
	must(t, s.Commit(ctx, b))
	must(t, s.Commit(ctx, model.Batch{Memories: []model.Memory{{Key: odd + "1"}}}))

	for _, q := range []model.Query{{Resource: "/subscriptions/\x00"}, {Resource: f.Resource}, {Actor: odd}} {
		got, _ := list(t, s, q)
		same(t, "found", got, []string{"a"})
	}
	changes, err := s.Changes(ctx, odd, 0)
	must(t, err)
	same(t, "changes", len(changes), 2)
	snapshot, err := s.Snapshot(ctx, at(0))
	must(t, err)
	same(t, "memories", snapshot.Memories, b.Memories[1:])
	_, err = s.Everywhere().Finding(ctx, odd)
	failsWith(t, "by id", err, model.ErrNotFound)
}

func TestAReadSeesOneMoment(t *testing.T) {
	o := options(t)
	var meanwhile func()
	// The clock is read between an alert's incident and its findings.
	o.Now = func() time.Time {
		if do := meanwhile; do != nil {
			meanwhile = nil
			do()
		}
		return at(0)
	}
	s, f := open(t, o), finding("a", 1)
	must(t, s.Commit(t.Context(), batch(f)))
	meanwhile = func() { must(t, s.Commit(t.Context(), batch(resolve(f, 2)))) }
	alert, err := s.Alert(t.Context(), f.Incident)
	must(t, err)
	same(t, "a commit came between", meanwhile == nil, true)
	same(t, "the root's end", alert.Root.ResolvedAt, alert.Incident.ResolvedAt)
}

func TestPasswordShowsNowhere(t *testing.T) {
	needPostgres(t)
	address, err := url.Parse(emptyDatabase(t))
	must(t, err)
	for _, test := range []struct{ url, want string }{
		{"postgres://watcherd:hunter2@HOST/absent", "authentication failed"},
		{"postgresql://HOST/absent?user=watcherd&password=hunter2", "authentication failed"},
		{"postgres://watcherd:hunter2@HOST/w?sslmode=often", "sslmode is invalid"},
		{"postgres://watcherd:hunter2@HOST/w?sslmode=verify-full&sslrootcert=/absent.pem", "/absent.pem"},
		{"postgres://watcherd:hunter2%zz@HOST/w", "not valid"},
		{"postgres://watcherd:hunter2@HOST/w?password=hunter2%zz", "not valid"},
		{"postgres://watcherd:1/hunter2@HOST/w", "%2F"},
		{"postgres://watcherd:x@hunter2@HOST/w", "%40"},
		{"postgres://HOST/w&password=hunter2", "must follow a ?"},
		{"postgres://watcherd:hunter2/w", "port"},
		{"postgres:/watcherd:hunter2@HOST/w", "postgres:// URL"},
		{"mysql://watcherd:hunter2@HOST/w", "postgres:// URL"},
		{"host=127.0.0.1 password=hunter2", "postgres:// URL"},
	} {
		path := strings.Replace(test.url, "HOST", address.Host, 1)
		_, err := store.Open(t.Context(), store.Options{Path: path})
		said := fmt.Sprint(err, store.Describe(path), store.Backup(t.Context(), path, "unused"))
		if strings.Contains(said, "hunter2") || !strings.Contains(said, test.want) {
			t.Errorf("%s: got %s, want %q", test.url, said, test.want)
		}
	}
	same(t, "description", store.Describe(address.String()), "postgres://"+address.Host+address.Path)
}

func TestRefusedDatabaseIsUntouched(t *testing.T) {
	needPostgres(t)
	newer, foreign := options(t), options(t)
	must(t, open(t, newer).Close())
	column(t, direct(t, newer.Path), `INSERT INTO watcherd_migrations (version_id, is_applied) VALUES (9999, TRUE)`)
	column(t, direct(t, foreign.Path), `CREATE TABLE history (song TEXT)`)
	for want, o := range map[string]store.Options{store.ErrNewer.Error(): newer, `"history" already exists`: foreign} {
		db := direct(t, o.Path)
		before := rowCounts(t, db)
		o.Installation = "newcomer"
		if _, err := store.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		same(t, "rows", rowCounts(t, db), before)
	}
}

func TestCrashedServerLosesNothingAndNeedsNoReopening(t *testing.T) {
	needPostgres(t)
	t.Parallel()
	server := pgtest.Start(t)
	leader := lead(t, open(t, store.Options{Path: server.Database(t)}), time.Hour)
	must(t, leader.Commit(t.Context(), batch(finding("a", 1))))
	server.Stop()
	for _, err := range []error{leader.Commit(t.Context(), batch(finding("b", 2))), leader.Renew(t.Context())} {
		if err == nil || errors.Is(err, store.ErrNotLeader) || strings.Contains(err.Error(), pgtest.Password) {
			t.Errorf("while the server is down: %v", err)
		}
	}
	server.Restart(t)
	succeedsWithin(t, 20*time.Second, func(ctx context.Context) error {
		_, err := leader.Tally(ctx)
		return errors.Join(err, leader.Renew(ctx), leader.Commit(ctx, batch(finding("b", 2))))
	})
	holds(t, leader, "b", "a")
}

// relay stands between a store and its server. Once it has passed on allowance
// more bytes from the server, the connections that it has then go silent, and stay open.
type relay struct {
	url       string
	allowance atomic.Int64
	stalled   chan struct{}
}

func startRelay(t *testing.T, path string) *relay {
	address, err := url.Parse(path)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, ctx := address.Host, t.Context()
	address.Host = listener.Addr().String()
	r := &relay{url: address.String(), stalled: make(chan struct{})}
	r.allowance.Store(1 << 60)
	stall := sync.OnceFunc(func() { close(r.stalled) })
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			context.AfterFunc(ctx, func() { client.Close(); upstream.Close() })
			go func() { _, _ = io.Copy(upstream, client) }()
			go func() {
				buffer := make([]byte, 4096)
				for n, err := upstream.Read(buffer); err == nil; n, err = upstream.Read(buffer) {
					if r.allowance.Add(int64(-n)) < 0 {
						stall()
						return
					}
					_, _ = client.Write(buffer[:n])
				}
				client.Close()
			}()
		}
	}()
	return r
}

func TestWriterThatStopsReadingHoldsNobodyUp(t *testing.T) {
	needPostgres(t)
	if runtime.GOOS != "linux" {
		t.Skip("only a server on Linux has tcp_user_timeout")
	}
	t.Parallel()
	o := options(t)
	healthy, relay := open(t, o), startRelay(t, o.Path)
	// A silence reads what fires, and this is more than the sockets hold.
	for i := range 12 {
		f := finding(fmt.Sprint(i), 1)
		f.Link = strings.Repeat("x", 1<<20)
		save(t, healthy, f)
	}
	o.Path = relay.url
	frozen := open(t, o)
	relay.allowance.Store(100000)
	go func() {
		_, _ = frozen.AddSilence(t.Context(), model.Silence{Matchers: model.Matcher{Resource: "*"}, Author: "a", Reason: "r", Expires: at(9)})
	}()
	<-relay.stalled
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	must(t, healthy.Commit(ctx, batch(finding("b", 2))))
}

func TestCallOnADeadConnectionEnds(t *testing.T) {
	needPostgres(t)
	t.Parallel()
	relay := startRelay(t, emptyDatabase(t))
	s := open(t, store.Options{Path: relay.url})
	save(t, s, finding("a", 1))
	// Enough to begin the transaction.
	relay.allowance.Store(30)
	began := time.Now()
	err := s.Commit(t.Context(), batch(finding("b", 2)))
	if err == nil || !strings.Contains(err.Error(), "did not answer") || time.Since(began) > 20*time.Second {
		t.Errorf("after %s: %v", time.Since(began), err)
	}
	relay.allowance.Store(1 << 60)
	must(t, s.Commit(t.Context(), batch(finding("b", 2))))
}
