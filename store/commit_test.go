package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestRetriedCommitQueuesNothingTwice(t *testing.T) {
	s := open(t, options(t))
	b := batch(finding("a", 1))
	must(t, s.Commit(t.Context(), b))
	must(t, s.Commit(t.Context(), b))
	same(t, "for people", len(waiting(t, s, chat())), 1)
	same(t, "for machines", len(waiting(t, s, bus())), 1)
	same(t, "transition", waiting(t, s, bus())[0].Transition, b.Transitions[0])
	deliverAll(t, s, bus())
	must(t, s.Commit(t.Context(), b))
	same(t, "after delivery", waiting(t, s, bus()), nil)
}

func TestFailedCommitLeavesNothing(t *testing.T) {
	s := open(t, options(t))
	b := batch(finding("a", 1))
	b.Changes = []model.Change{{Time: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}}
	if s.Commit(t.Context(), b) == nil {
		t.Fatal("a time that JSON cannot hold was stored")
	}
	holds(t, s)
	same(t, "outbox", append(waiting(t, s, bus()), waiting(t, s, chat())...), nil)
}

func TestOnlyPendingFindingsAreWithdrawn(t *testing.T) {
	s := open(t, options(t))
	pending := finding("p", 2)
	pending.State = model.Pending
	save(t, s, finding("a", 1), pending)
	must(t, s.Commit(t.Context(), model.Batch{Withdrawn: []string{"a", "p", "unknown"}}))
	holds(t, s, "a")
}

func TestSnapshot(t *testing.T) {
	s := open(t, options(t))
	old := model.Change{CorrelationID: "old", Time: at(1)}
	started := model.Change{CorrelationID: "c", Reported: model.Started, Time: at(2)}
	done := model.Change{CorrelationID: "c", Reported: model.Succeeded, Time: at(5)}
	must(t, s.Commit(t.Context(), model.Batch{
		Changes:  []model.Change{old, started},
		Memories: []model.Memory{{Key: "gone", Value: []byte("1")}, {Key: "a\x00b", Value: []byte("1")}},
	}))
	kept := model.Memory{Key: "a\x00b", Value: []byte(`{"n":2}`)}
	must(t, s.Commit(t.Context(), model.Batch{Changes: []model.Change{done}, Memories: []model.Memory{{Key: "gone"}, kept}}))
	got, err := s.Snapshot(t.Context(), at(2))
	must(t, err)
	same(t, "snapshot", got, model.Snapshot{Memories: []model.Memory{kept}, Changes: []model.Change{done}})
}

func TestRejectsAreKeptOnceAndBounded(t *testing.T) {
	s := open(t, options(t))
	var b model.Batch
	for i := range 1005 {
		b.Rejects = append(b.Rejects, model.Reject{Where: fmt.Sprint(i), Reason: "first"})
	}
	must(t, s.Commit(t.Context(), b))
	// The oldest was let go, so it is new again.
	must(t, s.Commit(t.Context(), model.Batch{Rejects: []model.Reject{{Where: "1004", Reason: "second"}, {Where: "0", Reason: "second"}}}))
	got, err := s.Rejects(t.Context(), 2)
	must(t, err)
	same(t, "rejects", got, []model.StoredReject{
		{Reject: model.Reject{Where: "0", Reason: "second"}, Time: at(0)},
		{Reject: model.Reject{Where: "1004", Reason: "first"}, Time: at(0)},
	})
}

func TestCheckpointsOnlyAdvanceUntilReset(t *testing.T) {
	s := open(t, options(t))
	point := func(source, partition string, sequence int64) model.Checkpoint {
		return model.Checkpoint{Source: source, Partition: partition, Offset: fmt.Sprint(sequence * 8), Sequence: sequence, Epoch: at(1).Add(1)}
	}
	for _, c := range []model.Checkpoint{point("h", "0", 5), point("h", "0", 9), point("h", "0", 7), point("h", "1", 9), point("x", "0", 99)} {
		must(t, s.SaveCheckpoint(t.Context(), c))
	}
	must(t, s.ResetCheckpoint(t.Context(), "h", "1"))
	must(t, s.SaveCheckpoint(t.Context(), point("h", "1", 2)))
	got, err := s.Checkpoints(t.Context(), "h")
	must(t, err)
	same(t, "checkpoints", got, []model.Checkpoint{point("h", "0", 9), point("h", "1", 2)})
}

func TestIncidentThatChangesWhileBeingSentStaysQueued(t *testing.T) {
	o, now := options(t), at(0)
	o.Now = func() time.Time { return now }
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(finding("a", 1))))
	sending := waiting(t, s, chat())[0]
	now = at(3)
	must(t, s.Commit(t.Context(), batch(resolve(finding("a", 1), 2))))
	must(t, s.Delivered(t.Context(), sending))
	now = at(4)
	got, err := s.Backlogs(t.Context())
	must(t, err)
	same(t, "backlogs", got, []model.Backlog{{Destination: "bus", Depth: 2, Age: 4 * time.Minute}, {Destination: "chat", Depth: 1, Age: time.Minute}})
	deliverAll(t, s, chat())
	got, err = s.Backlogs(t.Context())
	must(t, err)
	same(t, "emptied", got[1], model.Backlog{Destination: "chat"})
}

func TestAlertCountsAllSymptomsAndListsTheWorst(t *testing.T) {
	s := open(t, options(t))
	root := finding("root", 0)
	b := batch(root)
	for i := range 1000 {
		f := finding(fmt.Sprint(i), i)
		f.Incident = root.Incident
		if i%100 == 0 {
			f.Severity = model.Critical
		}
		if i < 150 {
			f = resolve(f, 2000)
		}
		b.Findings = append(b.Findings, f)
	}
	must(t, s.Commit(t.Context(), b))
	root.Severity = model.Info
	must(t, s.Commit(t.Context(), batch(root)))
	a, err := s.Alert(t.Context(), root.Incident)
	must(t, err)
	same(t, "root", a.Root, root)
	same(t, "counts", []int{a.SymptomCount, a.OpenSymptoms, len(a.Symptoms)}, []int{1000, 850, 20})
	same(t, "first symptom", a.Symptoms[0].ID, "200")
	same(t, "once an alert", a.Alerted, true)
	if _, err := s.Alert(t.Context(), "unknown"); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("an unknown incident: %v", err)
	}
}
