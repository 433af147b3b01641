package eventhub_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/test/hubstub"
)

func TestMain(m *testing.M) {
	// Closing a client leaves the SDK's timer for renewing its management token, which ends when it next fires.
	const renewer = "github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2/internal.(*Namespace).startNegotiateClaimRenewer.func3"
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction(renewer))
}

// fixture is a hub, and everything on the consumer's other side: store, sink, handler and log.
type fixture struct {
	t        *testing.T
	server   *hubstub.Server
	hub      *hubstub.Hub
	options  eventhub.Options
	consumer *eventhub.Consumer
	stop     func()
	// gate, if set, holds the handler until it is closed.
	gate chan struct{}

	mu          sync.Mutex
	checkpoints map[string]model.Checkpoint
	// failing holds how many more calls of "load", "save" and "handle" will fail.
	failing map[string]int
	names   []string
	rejects []model.Reject
	// health holds "synced", or why the hub is unreadable, for each observation.
	health []string
	log    bytes.Buffer
}

func newFixture(t *testing.T, partitions int) *fixture {
	t.Parallel()
	f := &fixture{t: t, checkpoints: map[string]model.Checkpoint{}, failing: map[string]int{}}
	f.server = hubstub.Start(t, hubstub.Options{})
	f.hub = f.server.CreateHub("logs", partitions)
	f.options = eventhub.Options{
		ConnectionString: f.hub.ConnectionString(), Name: "logs",
		Checkpoints: f, Logger: slog.New(slog.NewTextHandler(f, nil)),
		ProbeInterval: 50 * time.Millisecond, RetryDelay: 10 * time.Millisecond,
	}
	return f
}

func (f *fixture) start() {
	f.t.Helper()
	consumer, err := eventhub.New(f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	f.consumer = consumer
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan error, 1)
	go func() { done <- consumer.Run(ctx, f, f.handle) }()
	f.stop = sync.OnceFunc(func() {
		cancel()
		select {
		case err := <-done:
			if err != nil {
				f.t.Errorf("Run returned %v", err)
			}
		case <-time.After(10 * time.Second):
			f.t.Error("Run did not return")
		}
	})
	f.t.Cleanup(f.stop)
}

func record(name string) string {
	return fmt.Sprintf(`{"time":"2026-03-02T10:00:00Z","resourceId":"/R","operationName":"A/B/WRITE","resultType":"Success","correlationId":%q}`, name)
}

func (f *fixture) send(partition int, names ...string) {
	for _, name := range names {
		f.hub.Send(partition, []byte(`{"records":[`+record(name)+`]}`))
	}
}

func (f *fixture) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// until waits for a condition, which is checked under the lock.
func (f *fixture) until(what string, holds func() bool) {
	f.t.Helper()
	deadline := time.After(20 * time.Second)
	for done := false; ; {
		if f.locked(func() { done = holds() }); done {
			return
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-deadline:
			f.mu.Lock()
			defer f.mu.Unlock()
			f.t.Fatalf("no %s\nrecords %v\nrejects %v\nhealth %q\ncheckpoints %v\n%s", what, f.names, f.rejects, f.health, f.checkpoints, &f.log)
		}
	}
}

// wantRecords waits until exactly these have been handled, each once.
func (f *fixture) wantRecords(names ...string) {
	f.t.Helper()
	f.until(fmt.Sprint("records ", names), func() bool {
		return slices.Equal(slices.Sorted(slices.Values(f.names)), slices.Sorted(slices.Values(names)))
	})
}

func (f *fixture) wantHealth(latest string) {
	f.t.Helper()
	f.until("report of "+latest, func() bool { return len(f.health) > 0 && strings.Contains(f.health[len(f.health)-1], latest) })
}

func (f *fixture) wantCheckpoint(partition string, sequence int64) {
	f.t.Helper()
	f.until("checkpoint", func() bool {
		checkpoint, ok := f.checkpoints[partition]
		return ok && checkpoint.Sequence == sequence
	})
}

// wantRejects checks the rejects so far, each against a part of "WHERE: REASON".
func (f *fixture) wantRejects(parts ...string) {
	f.t.Helper()
	f.until(fmt.Sprintf("rejects %q", parts), func() bool {
		return slices.EqualFunc(f.rejects, parts, func(r model.Reject, part string) bool {
			where, reason, _ := strings.Cut(part, ": ")
			return strings.HasPrefix(r.Where, f.consumer.Scope()+" "+where+" ") && strings.Contains(r.Reason, reason)
		})
	})
}

func (f *fixture) call(name string, do func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failing[name] > 0 {
		f.failing[name]--
		return errors.New(name + " is down")
	}
	do()
	return nil
}

func (f *fixture) handle(ctx context.Context, records []activitylog.Record, rejects []model.Reject) error {
	if f.gate != nil {
		select {
		case <-f.gate:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return f.call("handle", func() {
		for _, r := range records {
			f.names = append(f.names, r.CorrelationID)
		}
		f.rejects = append(f.rejects, rejects...)
	})
}

func (f *fixture) Observe(_ context.Context, o model.Observation) error {
	if o.Scope != f.consumer.Scope() || o.Synced == (o.Unreadable != "") {
		f.t.Errorf("observation %+v", o)
	}
	if o.Synced {
		o.Unreadable = "synced"
	}
	return f.call("observe", func() { f.health = append(f.health, o.Unreadable) })
}

func (f *fixture) Checkpoints(context.Context, string) (all []model.Checkpoint, err error) {
	err = f.call("load", func() { all = slices.Collect(maps.Values(f.checkpoints)) })
	return all, err
}

func (f *fixture) SaveCheckpoint(_ context.Context, c model.Checkpoint) error {
	return f.call("save", func() {
		if old, ok := f.checkpoints[c.Partition]; !ok || c.Sequence >= old.Sequence {
			f.checkpoints[c.Partition] = c
		}
	})
}

func (f *fixture) ResetCheckpoint(_ context.Context, _, partition string) error {
	return f.call("reset", func() { delete(f.checkpoints, partition) })
}

func (f *fixture) Write(line []byte) (int, error) {
	f.locked(func() { f.log.Write(line) })
	return len(line), nil
}
