package nats_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, o nats.Options) *nats.Sender {
	t.Helper()
	s, err := nats.New(o)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func transition(id string) model.Transition {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	return model.Transition{ID: id, Time: now, Event: model.EventFiring, Finding: model.Finding{
		ID: "f", Detector: "silent-rollback", Resource: "k8s://prod/shop/deployment/api", Summary: "broken", Since: now,
	}}
}

// settles tries until the outcome is no longer Retry, as while the client connects.
func settles(t *testing.T, s *nats.Sender, tr model.Transition, want notify.Outcome, words string) {
	t.Helper()
	err := s.SendTransition(t.Context(), tr)
	for end := time.Now().Add(20 * time.Second); notify.OutcomeOf(err) == notify.Retry && time.Now().Before(end); {
		<-time.After(20 * time.Millisecond)
		err = s.SendTransition(t.Context(), tr)
	}
	if text := fmt.Sprint(err); notify.OutcomeOf(err) != want || !strings.Contains(text, words) || strings.Contains(text, "SECRET") {
		t.Fatalf("got %s (%v), want %s with %q", notify.OutcomeOf(err), err, want, words)
	}
}

func TestTransitionIsOneCloudEvent(t *testing.T) {
	srv := natstest.Start(t)
	s := connect(t, nats.Options{URL: srv.URL(), CreateStream: true, Installation: "west eu"})
	live, demo := transition("t1"), transition("t2")
	demo.Finding.Demo, demo.Finding.Detector = true, "Odd.name >"
	for _, tr := range []model.Transition{live, live, demo} {
		settles(t, s, tr, notify.Sent, "")
	}
	var got []string
	messages := srv.Messages("WATCHERD")
	for _, m := range messages {
		got = append(got, fmt.Sprintln(m.Subject, m.Header.Get("Nats-Msg-Id"), m.Header.Get("Content-Type"),
			m.Event.ID(), m.Event.Type(), m.Event.Source(), m.Event.Extensions()["demo"]))
	}
	if diff := cmp.Diff([]string{
		"watcherd.findings.firing.silent-rollback t1 application/cloudevents+json t1 watcherd.finding.firing /watcherd/west%20eu <nil>\n",
		"watcherd.findings.firing.odd_name__ t2 application/cloudevents+json t2 watcherd.finding.firing /watcherd/west%20eu true\n",
	}, got) + cmp.Diff(live.Finding, messages[0].Finding); diff != "" {
		t.Error(diff)
	}
}

func TestOutagesLoseAndRepeatNothing(t *testing.T) {
	srv := natstest.Start(t)
	srv.Stop()
	to := []notify.Destination{{Name: "nats", Transitions: connect(t, nats.Options{URL: srv.URL(), CreateStream: true, Stream: "S"})}}
	db, err := store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(to)})
	must(t, err)
	defer db.Close()
	halfway := make(chan struct{})
	sent := 0
	d, err := notify.New(notify.Options{
		Store: db, Destinations: to, MinBackoff: 10 * time.Millisecond, MaxBackoff: 50 * time.Millisecond,
		OnAttempt: func(a notify.Attempt) {
			if a.Outcome == notify.Sent {
				if sent++; sent == 50 {
					close(halfway)
				}
			}
		},
	})
	must(t, err)
	var b model.Batch
	var want, got []string
	for i := range 300 {
		want = append(want, fmt.Sprint(i))
		b.Transitions = append(b.Transitions, transition(want[i]))
	}
	must(t, db.Commit(t.Context(), b))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { d.Run(ctx) })
	srv.Restart()
	select {
	case <-halfway:
	case <-ctx.Done():
	}
	srv.Restart()
	must(t, d.Drain(ctx))
	for _, m := range srv.Messages("S") {
		got = append(got, m.Event.ID())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMissingStreamNeedsAnOperator(t *testing.T) {
	t.Parallel()
	srv := natstest.Start(t)
	s := connect(t, nats.Options{URL: srv.URL(), SubjectPrefix: "ops"})
	settles(t, s, transition("t"), notify.NeedsOperator, "create one for ops.>")

	listener := srv.JetStream().Conn()
	_, err := listener.SubscribeSync("ops.>")
	must(t, err)
	must(t, listener.Flush())
	settles(t, s, transition("t"), notify.NeedsOperator, "create one for ops.>")

	srv.CreateStream("OPS", "ops.>")
	settles(t, connect(t, nats.Options{URL: srv.URL(), SubjectPrefix: "ops", Stream: "OTHER"}), transition("t"), notify.NeedsOperator, "stream")
	settles(t, s, transition("t"), notify.Sent, "")
}

func TestDeletedStreamIsCreatedAgain(t *testing.T) {
	srv := natstest.Start(t)
	s := connect(t, nats.Options{URL: srv.URL(), CreateStream: true, DuplicateWindow: time.Hour})
	settles(t, s, transition("t1"), notify.Sent, "")
	must(t, srv.JetStream().DeleteStream(t.Context(), "WATCHERD"))
	settles(t, s, transition("t2"), notify.Sent, "")
	stream, err := srv.JetStream().Stream(t.Context(), "WATCHERD")
	must(t, err)
	if window := stream.CachedInfo().Config.Duplicates; window != time.Hour {
		t.Errorf("duplicate window %v", window)
	}
}

func TestServerWithoutJetStreamNeedsAnOperator(t *testing.T) {
	srv := natstest.Start(t, func(o *server.Options) { o.JetStream = false })
	settles(t, connect(t, nats.Options{URL: srv.URL(), CreateStream: true}), transition("t"), notify.NeedsOperator, "not enabled")
}

func TestOversizedMessageCanNeverBeSent(t *testing.T) {
	srv := natstest.Start(t)
	_, err := srv.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{Name: "WATCHERD", Subjects: []string{"watcherd.>"}, MaxMsgSize: 2000})
	must(t, err)
	s := connect(t, nats.Options{URL: srv.URL(), CreateStream: true})
	for _, size := range []int{3000, 2 << 20} {
		large := transition("t")
		large.Finding.Summary = strings.Repeat("x", size)
		settles(t, s, large, notify.BadPayload, "")
	}
	settles(t, s, transition("t"), notify.Sent, "")
}

func TestCredentials(t *testing.T) {
	srv := natstest.Start(t, func(o *server.Options) { o.Authorization = "right" })
	settles(t, connect(t, nats.Options{URL: srv.URL(), Token: "SECRET"}), transition("t"), notify.NeedsOperator, "uthorization")
	settles(t, connect(t, nats.Options{URL: srv.URL(), Token: "right", CreateStream: true}), transition("t"), notify.Sent, "")

	srv = natstest.Start(t, func(o *server.Options) { o.Username, o.Password = "u", "right" })
	settles(t, connect(t, nats.Options{URL: srv.URL(), User: "u", Password: "SECRET"}), transition("t"), notify.NeedsOperator, "uthorization")
	settles(t, connect(t, nats.Options{URL: srv.URL(), User: "u", Password: "right", CreateStream: true}), transition("t"), notify.Sent, "")
}

func TestForbiddenSubjectNeedsAnOperator(t *testing.T) {
	t.Parallel()
	srv := natstest.Start(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "u", Password: "SECRET", Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{">"}}}}}
	})
	settles(t, connect(t, nats.Options{URL: srv.URL(), User: "u", Password: "SECRET"}), transition("t"), notify.NeedsOperator, "watcherd.findings.firing")
}

func TestPrivateAuthority(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	srv := natstest.Start(t, func(o *server.Options) {
		o.TLSConfig, o.TLSTimeout = &tls.Config{Certificates: issuer.TLS.Certificates}, 10
	})
	settles(t, connect(t, nats.Options{URL: srv.URL()}), transition("t"), notify.NeedsOperator, "certificate")
	settles(t, connect(t, nats.Options{URL: srv.URL(), CAFile: ca, CreateStream: true}), transition("t"), notify.Sent, "")
}

func TestBadOptionsAreRefusedWithoutTheSecret(t *testing.T) {
	url, missing := natstest.Start(t).URL(), filepath.Join(t.TempDir(), "missing")
	for _, o := range []nats.Options{
		{},
		{URL: "nats://u:SECRET@127.0.0.1:port"},
		{URL: url, SubjectPrefix: "a..b"},
		{URL: url, SubjectPrefix: "a.>"},
		{URL: url, Stream: "a.b"},
		{URL: url, DuplicateWindow: -1},
		{URL: url, Token: "SECRET", User: "u"},
		{URL: url, Password: "SECRET"},
		{URL: url, CAFile: missing},
		{URL: url, Domain: "a.b"},
		{URL: url, MaxBytes: -1},
		{URL: url, CertFile: missing},
		{URL: url, CertFile: missing, KeyFile: missing},
		{URL: url, NKeySeedFile: missing},
		{URL: url, NKeySeedFile: writeFile(t, []byte("SUSECRET"))},
		{URL: url, CredentialsFile: missing},
	} {
		if _, err := nats.New(o); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}
