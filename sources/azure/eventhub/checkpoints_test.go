package eventhub_test

import (
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

// readTwo leaves a running consumer with a checkpoint at sequence number 1.
func readTwo(t *testing.T) *fixture {
	f := newFixture(t, 1)
	f.send(0, "a", "b")
	f.start()
	f.wantCheckpoint("0", 1)
	return f
}

func TestAHubCreatedAnewIsReadFromItsStart(t *testing.T) {
	t.Run("shorter, while running", func(t *testing.T) {
		f := readTwo(t)
		f.hub.Recreate()
		f.send(0, "c")
		f.wantRecords("a", "b", "c")
		f.wantCheckpoint("0", 0)
		f.wantRejects("partition 0 sequence 2-: created anew")
	})
	t.Run("longer, so that the old offset is valid", func(t *testing.T) {
		f := readTwo(t)
		f.stop()
		f.hub.Recreate()
		f.send(0, "c", "d", "e")
		f.start()
		f.wantRecords("a", "b", "c", "d", "e")
	})
}

func TestACheckpointThatTheHubRefusesIsDropped(t *testing.T) {
	for reason, spoil := range map[string]func(*model.Checkpoint){
		"beyond the partition's end": func(c *model.Checkpoint) { c.Offset, c.Sequence = "99999", 50 },
		"refuses the checkpoint":     func(c *model.Checkpoint) { c.Offset = "99999" },
	} {
		t.Run(reason, func(t *testing.T) {
			f := readTwo(t)
			f.stop()
			checkpoint := f.checkpoints["0"]
			spoil(&checkpoint)
			f.checkpoints["0"] = checkpoint
			f.send(0, "c")
			f.options.Timeout = time.Second
			f.start()
			f.wantRecords("a", "b", "a", "b", "c")
			f.wantCheckpoint("0", 2)
			f.wantRejects("partition 0: " + reason)
		})
	}
}

func TestExpiredEventsAreReportedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		below            int
		records, rejects []string
	}{
		"only what was read": {2, []string{"c", "d", "e"}, nil},
		"some unread":        {4, []string{"e"}, []string{"partition 0 sequence 2-3: 2 expired"}},
		"all":                {5, nil, []string{"partition 0 sequence 2-4: 3 expired"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := readTwo(t)
			f.stop()
			f.send(0, "c", "d", "e")
			f.hub.Expire(0, c.below)
			f.start()
			f.wantCheckpoint("0", 4)
			f.stop()
			f.send(0, "f")
			f.start()
			f.wantRecords(append(c.records, "a", "b", "f")...)
			f.wantRejects(c.rejects...)
		})
	}
}

func TestEventsThatExpireUnderAReaderAreReported(t *testing.T) {
	f := readTwo(t)
	f.hub.Withhold(0, true)
	f.send(0, "c", "d")
	f.hub.Expire(0, 3)
	f.hub.Withhold(0, false)
	f.wantRecords("a", "b", "d")
	f.wantRejects("partition 0 sequence 2-2: 1 expired")
	f.until("warning", func() bool { return strings.Contains(f.log.String(), "expired before they were read") })
}
