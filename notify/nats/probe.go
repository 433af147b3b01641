package nats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether a stream would take the messages. It publishes none, so it does
// not test the permission to publish. Make the sender without CreateStream, or it
// will create a stream; pass the configured value as mayCreate instead.
func (s *Sender) Probe(ctx context.Context, mayCreate bool) []model.Check {
	connection := model.Check{What: "connection"}
	if err := s.awaitConnection(ctx); errors.Is(err, natsgo.ErrAuthorization) {
		return []model.Check{connection.Failed(err.Error(), "Check the token, the user and password, the NKey seed or the credentials file.")}
	} else if err != nil {
		return []model.Check{connection.Failed(err.Error(), "Check the URL, ca_file, cert_file, and that the server runs.")}
	}
	return []model.Check{connection.Passed("the server accepts the credentials"), s.probeStream(ctx, mayCreate)}
}

func (s *Sender) awaitConnection(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for !s.js().Conn().IsConnected() {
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
	subjects, wanted := s.subjects(), s.streamName()
	name, err := s.js().StreamNameBySubject(ctx, subjects)
	missing := errors.Is(err, jetstream.ErrStreamNotFound)
	if missing {
		if stream, err := s.js().Stream(ctx, wanted); err == nil {
			return check.Failed("stream "+wanted+" does not take "+subjects, s.editCommand(stream.CachedInfo().Config))
		}
	}
	switch {
	case missing && mayCreate:
		return s.probeCreation(ctx, check)
	case missing:
		return check.Failed("no stream takes "+subjects+"; make one, or set create_stream", s.addCommand(s.accountLimits(ctx)))
	case lacksJetStream(err):
		return check.Failed(s.noJetStream(), "Start the server with --jetstream, and enable it for this account. On a leaf node, set domain to the one that has the stream.")
	case err != nil && s.denied.Load() != nil:
		return check.Warned("the user may not ask which stream takes "+subjects+", which publishing does not need", "")
	case err != nil:
		return check.Failed(err.Error(), "")
	case s.options.Stream != "" && name != s.options.Stream:
		return check.Failed(subjects+" goes to stream "+name+", not "+wanted, "Set stream to "+name+", or use another subject_prefix.")
	}
	// The look-up also finds a stream that takes only some of the subjects.
	if stream, err := s.js().Stream(ctx, name); err == nil && !slices.ContainsFunc(stream.CachedInfo().Config.Subjects, s.takesAll) {
		return check.Warned("stream "+name+" may take only part of "+subjects, s.editCommand(stream.CachedInfo().Config))
	}
	return check.Passed("stream " + name + " takes " + subjects)
}

// probeCreation checks the stream that would be created against the account's limits.
func (s *Sender) probeCreation(ctx context.Context, check model.Check) model.Check {
	limits, size := s.accountLimits(ctx), s.options.MaxBytes
	switch {
	case size == 0 && limits.sizeRequired:
		return check.Failed("the account requires a size limit on each stream", "Set max_bytes, for example to "+sizeText(limits.suggestedSize())+".")
	case size > limits.largest:
		return check.Failed("max_bytes is more than the account has room for", "Set max_bytes to at most "+sizeText(limits.largest)+".")
	}
	return check.Passed("stream " + s.streamName() + " will be created at the first start")
}

// streamLimits are an account's limits on a new stream that is on disk and has one replica.
type streamLimits struct {
	sizeRequired bool
	largest      int64
}

func (l streamLimits) suggestedSize() int64 { return min(l.largest, 1<<30) }

// accountLimits returns no limits if the user may not read them. Publishing does not need that permission.
func (s *Sender) accountLimits(ctx context.Context) streamLimits {
	limits := streamLimits{largest: math.MaxInt64}
	account, err := s.js().AccountInfo(ctx)
	if err != nil {
		return limits
	}
	tier, tiered := account.Tiers["R1"]
	if !tiered {
		tier = account.Tier
	}
	limits.sizeRequired = tier.Limits.MaxBytesRequired
	if tier.Limits.StoreMaxStreamBytes > 0 {
		limits.largest = tier.Limits.StoreMaxStreamBytes
	}
	if tier.Limits.MaxStore > 0 {
		limits.largest = min(limits.largest, max(tier.Limits.MaxStore-int64(tier.ReservedStore), 0))
	}
	return limits
}

// sizeText rounds down, so that the size is still allowed.
func sizeText(bytes int64) string { return fmt.Sprintf("%dMiB", bytes>>20) }
