package nats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/test/natstest"
)

func streamCheck(t *testing.T, s *nats.Sender, mayCreate bool) model.Check {
	checks := s.Probe(t.Context(), mayCreate)
	return checks[len(checks)-1]
}

func diagnoses(t *testing.T, s *nats.Sender, mayCreate bool, want model.CheckResult, words string) {
	t.Helper()
	if check := streamCheck(t, s, mayCreate); check.Result != want || !strings.Contains(fmt.Sprint(check), words) {
		t.Errorf("got %+v, want %s with %q", check, want, words)
	}
}

// startAccount runs a server whose clients are all in one account, with the given settings.
func startAccount(t *testing.T, settings string) *natstest.Server {
	t.Helper()
	return natstest.Start(t, func(o *server.Options) {
		must(t, o.ProcessConfigString("accounts {A {users: [{user: u, password: p}], "+settings+"}}\nno_auth_user: u"))
	})
}

func sized(size int) model.Transition {
	t := transition(fmt.Sprint("t", size))
	t.Finding.Summary = strings.Repeat("x", size)
	return t
}

func TestTheFixKeepsAStreamsSubjects(t *testing.T) {
	srv := natstest.Start(t)
	s := connect(t, nats.Options{URL: srv.URL(), Stream: "SHARED"})
	for subjects, want := range map[string]string{
		"orders.>,billing.*":                  "watcherd.findings.>,orders.>,billing.*",
		"orders.>,watcherd.findings.firing.*": "watcherd.findings.>,orders.>",
		"watcherd.findings,*.audit.>,*":       "watcherd.findings.>,watcherd.findings,*.audit.>,*",
		"orders.new,*.findings.firing.*":      "",
	} {
		config := jetstream.StreamConfig{Name: "SHARED", Subjects: strings.Split(subjects, ","), NoAck: true}
		_, err := srv.JetStream().CreateOrUpdateStream(t.Context(), config)
		must(t, err)
		if want == "" {
			diagnoses(t, s, false, model.CheckWarning, "no command can add watcherd.findings.> and keep *.findings.firing.*")
			continue
		}
		if fix := streamCheck(t, s, false).Fix; fix != "nats stream edit SHARED --subjects '"+want+"'" {
			t.Errorf("%s: the fix is %s", subjects, fix)
		}
		config.Subjects = strings.Split(want, ",")
		_, err = srv.JetStream().UpdateStream(t.Context(), config)
		must(t, err)
		diagnoses(t, s, false, model.CheckOK, "stream SHARED takes")
	}
}

func TestAnAccountThatRequiresASizeLimit(t *testing.T) {
	srv := startAccount(t, "jetstream: {max_bytes_required: true, max_file: 8MB, disk_max_stream_bytes: 4MB}")
	with := func(size int64, create bool) *nats.Sender {
		return connect(t, nats.Options{URL: srv.URL(), MaxBytes: size, CreateStream: create})
	}
	diagnoses(t, with(0, false), true, model.CheckFailed, "Set max_bytes, for example to 4MiB")
	diagnoses(t, with(0, false), false, model.CheckFailed, "--max-bytes 4194304")
	diagnoses(t, with(5<<20, false), true, model.CheckFailed, "at most 4MiB")
	diagnoses(t, with(4<<20, false), true, model.CheckOK, "will be created")

	for _, size := range []int64{0, 5 << 20} {
		settles(t, with(size, true), transition("t"), notify.NeedsOperator, "set max_bytes")
	}
	settles(t, with(4<<20, true), transition("t"), notify.Sent, "")
	stream, err := srv.JetStream().Stream(t.Context(), "WATCHERD")
	must(t, err)
	if size := stream.CachedInfo().Config.MaxBytes; size != 4<<20 {
		t.Errorf("the stream's limit is %d", size)
	}
}

func TestAMessageOverAnyLimitBlocksNoOther(t *testing.T) {
	small := natstest.Start(t)
	_, err := small.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "WATCHERD", Subjects: []string{"watcherd.>"}, MaxBytes: 3000, Discard: jetstream.DiscardNew,
	})
	must(t, err)
	for name, srv := range map[string]*natstest.Server{
		"server":  natstest.Start(t, func(o *server.Options) { o.MaxPayload = 3000 }),
		"account": startAccount(t, "jetstream: enabled, limits: {max_payload: 3000}"),
		"stream":  small,
	} {
		t.Run(name, func(t *testing.T) {
			s := connect(t, nats.Options{URL: srv.URL(), CreateStream: true})
			settles(t, s, sized(5000), notify.BadPayload, "")
			// Headers count too, so no size near the limit may be left to wait.
			size := 2700
			for size > 0 && notify.OutcomeOf(s.SendTransition(t.Context(), sized(size))) == notify.BadPayload {
				size--
			}
			if messages := srv.Messages("WATCHERD"); len(messages) != 1 || size < 2000 || size == 2700 {
				t.Errorf("a summary of %d bytes was the first not to be refused, and the stream has %d messages", size, len(messages))
			}
		})
	}
	// A stream that is merely full may have room later.
	s := connect(t, nats.Options{URL: small.URL()})
	diagnoses(t, s, false, model.CheckOK, "takes")
	if err := s.SendTransition(t.Context(), sized(1500)); notify.OutcomeOf(err) != notify.Retry {
		t.Errorf("a full stream: %s, %v", notify.OutcomeOf(err), err)
	}
}

// The server does not tell its clients, and ends the connection of one that goes over.
func TestALimitThatIsLoweredWhileConnectedBlocksNothing(t *testing.T) {
	srv := natstest.Start(t)
	s := connect(t, nats.Options{URL: srv.URL(), CreateStream: true})
	settles(t, s, sized(4000), notify.Sent, "")
	srv.Reload(func(o *server.Options) { o.MaxPayload = 3000 })
	settles(t, s, sized(5000), notify.BadPayload, "")
	settles(t, s, sized(1000), notify.Sent, "")
}
