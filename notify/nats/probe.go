package nats

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether a stream would take the messages. It publishes none, so the
// right to publish goes untried. Give it a sender made without CreateStream,
// which would create one, and say with mayCreate whether the daemon's has it.
func (s *Sender) Probe(ctx context.Context, mayCreate bool) []model.Check {
	connection := model.Check{What: "connection"}
	if err := s.awaitConnection(ctx); errors.Is(err, natsgo.ErrAuthorization) {
		return []model.Check{connection.Failed(err.Error(), "Check the token, the user and password, or the credentials file.")}
	} else if err != nil {
		return []model.Check{connection.Failed(err.Error(), "Check the URL, ca_file, and that the server runs.")}
	}
	return []model.Check{connection.Passed("the server accepts the credentials"), s.probeStream(ctx, mayCreate)}
}

func (s *Sender) awaitConnection(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for !s.conn.IsConnected() {
		if s.connectErr.Load() != nil || ctx.Err() != nil {
			return s.notConnected()
		}
		select {
		case <-ctx.Done():
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func (s *Sender) probeStream(ctx context.Context, mayCreate bool) model.Check {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	check := model.Check{What: "stream"}
	subjects, wanted := s.options.SubjectPrefix+".>", cmp.Or(s.options.Stream, "WATCHERD")
	name, err := s.js.StreamNameBySubject(ctx, subjects)
	missing := errors.Is(err, jetstream.ErrStreamNotFound)
	if missing {
		if _, err := s.js.Stream(ctx, wanted); err == nil {
			return check.Failed("stream "+wanted+" does not take "+subjects, model.Command("nats", "stream", "edit", wanted, "--subjects", subjects))
		}
	}
	switch {
	case missing && mayCreate:
		return check.Passed("stream " + wanted + " will be created at the first start")
	case missing:
		return check.Failed("no stream takes "+subjects+"; make one, or set create_stream",
			model.Command("nats", "stream", "add", wanted, "--subjects", subjects, "--dupe-window", s.options.DuplicateWindow.String(), "--defaults"))
	case errors.Is(err, natsgo.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return check.Failed("JetStream is not enabled", "Start the server with --jetstream, and enable it for this account.")
	case err != nil && s.denied.Load() != nil:
		return check.Warned("the user may not ask which stream takes "+subjects+", which publishing does not need", "")
	case err != nil:
		return check.Failed(err.Error(), "")
	case s.options.Stream != "" && name != s.options.Stream:
		return check.Failed(subjects+" goes to stream "+name+", not "+wanted, "Set stream to "+name+", or use another subject_prefix.")
	}
	// The look-up also finds a stream that takes only some of the subjects.
	if stream, err := s.js.Stream(ctx, name); err == nil && !slices.ContainsFunc(stream.CachedInfo().Config.Subjects, s.takesAll) {
		return check.Warned("stream "+name+" may take only part of "+subjects, model.Command("nats", "stream", "edit", name, "--subjects", subjects))
	}
	return check.Passed("stream " + name + " takes " + subjects)
}

func (s *Sender) takesAll(filter string) bool {
	tokens := strings.Split(s.options.SubjectPrefix+".*.*", ".")
	parts := strings.Split(filter, ".")
	for i, part := range parts {
		if i >= len(tokens) || part != ">" && part != "*" && part != tokens[i] {
			return false
		}
	}
	return len(parts) == len(tokens) || parts[len(parts)-1] == ">"
}
