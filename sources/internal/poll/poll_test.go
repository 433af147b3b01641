package poll_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

// read takes objects of the form ID=STATE.
func read(object json.RawMessage) ([]model.Resource, error) {
	id, state, found := strings.Cut(string(object), "=")
	if !found {
		return nil, errors.New("no state")
	}
	return []model.Resource{{ID: id, Name: state}}, nil
}

type transcript struct{ told, recorded []string }

func (s *transcript) Observe(_ context.Context, o model.Observation) error {
	var resources []string
	for _, r := range o.Resources {
		resources = append(resources, r.ID+"="+r.Name)
	}
	s.told = append(s.told, fmt.Sprintf("%v gone%v synced=%t rejects=%d %s", resources, o.Gone, o.Synced, len(o.Rejects), o.Unreadable))
	return nil
}

func (s *transcript) Record(l model.Line) {
	text := string(l.Object) + l.Error
	for word, set := range map[string]bool{" deleted": l.Deleted, "synced": l.Synced, "readable": l.Readable} {
		if set {
			text += word
		}
	}
	s.recorded = append(s.recorded, text)
}

func TestOnlyAWholeListingCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rounds := []string{"a=1 b=1", "a=1 b=1", "fail", "hang", "a=2 b=1", "a b=1", "b=1"}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		list := func(ctx context.Context) (poll.Listing, error) {
			if len(rounds) == 0 {
				stop()
				return nil, ctx.Err()
			}
			round := rounds[0]
			rounds = rounds[1:]
			switch round {
			case "fail":
				return poll.Listing{}, errors.New("down")
			case "hang":
				<-ctx.Done()
				return nil, ctx.Err()
			}
			listing := poll.Listing{}
			for object := range strings.FieldsSeq(round) {
				listing[object[:1]] = json.RawMessage(object)
			}
			return listing, nil
		}
		var got transcript
		began := time.Now()
		if err := poll.Run(ctx, &got, poll.Options{Options: publish.Options{Translator: poll.NewTranslator("x", read), Recorder: &got}, List: list}); err != nil {
			t.Fatal(err)
		}
		want := transcript{
			told: []string{
				"[a=1 b=1] gone[] synced=true rejects=0 ",
				"[] gone[] synced=false rejects=0 down",
				"[] gone[] synced=false rejects=0 context deadline exceeded",
				"[a=2] gone[] synced=true rejects=0 ",
				"[] gone[] synced=false rejects=1 ",
				"[] gone[a] synced=false rejects=0 ",
			},
			recorded: []string{"a=1", "b=1", "synced", "down", "context deadline exceeded", "a=2", "readable", "a=2 deleted"},
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(transcript{})); diff != "" {
			t.Error(diff)
		}
		if took := time.Since(began); took != 10*time.Minute {
			t.Errorf("seven pauses and one time-out took %v, want 10m", took)
		}
	})
}

func TestAListingDropsWhatItLacks(t *testing.T) {
	translator := poll.NewTranslator("x", read)
	var o model.Observation
	for _, listing := range []string{"a=1 b=1", "b=2"} {
		translator.StartListing()
		for object := range strings.FieldsSeq(listing) {
			if err := translator.Apply(json.RawMessage(object), false); err != nil {
				t.Fatal(err)
			}
		}
		translator.FinishListing()
		o = translator.Flush()
	}
	if diff := cmp.Diff(model.Observation{Scope: "x", Resources: []model.Resource{{ID: "b", Name: "2"}}, Gone: []string{"a"}}, o); diff != "" {
		t.Error(diff)
	}
}
