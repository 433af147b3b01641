package publish_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/sources/timeline"
)

// newTranslator takes objects that are a resource's id.
func newTranslator() model.Translator {
	return poll.NewTranslator("x", func(object json.RawMessage) ([]model.Resource, error) {
		return []model.Resource{{ID: string(object)}}, nil
	})
}

// view is what a sink may judge by.
type view struct {
	Unreadable string
	Unlisted   []string
	Resources  map[string]bool
}

func (v *view) Observe(_ context.Context, o model.Observation) error {
	for _, r := range o.Resources {
		v.Resources[r.ID] = true
	}
	for _, id := range o.Gone {
		delete(v.Resources, id)
	}
	if o.Synced || o.Unreadable != "" {
		v.Unreadable, v.Unlisted = o.Unreadable, o.Unlisted
	}
	return nil
}

func (v *view) judged() view {
	if v.Unreadable != "" {
		return view{Unreadable: v.Unreadable}
	}
	return view{Unlisted: v.Unlisted, Resources: maps.Clone(v.Resources)}
}

func TestARecordingOfSeveralRunsReplaysAsItWasPublished(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var file bytes.Buffer
		now := time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)
		recorder := timeline.NewRecorder(&file, func() time.Time { return now }, slog.New(slog.DiscardHandler))
		published := map[time.Time]view{}
		for range 3 {
			translator, live := newTranslator(), &view{Resources: map[string]bool{}}
			p := publish.New(publish.Options{Scope: "x", Translator: translator, Recorder: recorder, Source: "test", Name: "x"})
			for range 12 {
				now = now.Add(time.Duration(1+random.IntN(300)) * time.Second)
				switch choice := random.IntN(3); random.IntN(4) {
				case 0:
					p.Unreadable(fmt.Sprint("error ", choice))
				case 1:
					kinds := []string{"a", "b"}[:choice]
					p.ListedExcept(kinds, kinds)
				default:
					object, deleted := json.RawMessage(fmt.Sprint(choice)), random.IntN(3) == 0
					_ = translator.Apply(object, deleted)
					p.Object(object, deleted)
				}
				_ = p.Send(t.Context(), live)
				if p.WasListed() || p.Failure() != "" {
					published[now] = live.judged()
				}
			}
		}
		replayed := &view{Resources: map[string]bool{}}
		_, err := timeline.Play(t.Context(), []timeline.File{{Content: bytes.NewReader(file.Bytes())}}, timeline.Options{
			Translator: func(string, string) (model.Translator, error) { return newTranslator(), nil },
			Observe: func(now time.Time, seen []model.Observation) error {
				for _, o := range seen {
					_ = replayed.Observe(t.Context(), o)
				}
				if want, ok := published[now]; ok && !cmp.Equal(want, replayed.judged(), cmpopts.EquateEmpty()) {
					return fmt.Errorf("at %v it replays as %+v, but was %+v", now, replayed.judged(), want)
				}
				return nil
			},
		})
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, &file)
		}
	}
}

func TestNothingIsSentBeforeTheListingAndARejectOnlyOnce(t *testing.T) {
	translator := newTranslator()
	p := publish.New(publish.Options{Scope: "x", Translator: translator})
	bad := model.Reject{Where: "here", Reason: "malformed"}
	_ = translator.Apply(json.RawMessage("1"), false)
	p.Reject(bad, bad)
	if o, news := p.Next(); news {
		t.Errorf("before the listing: %+v", o)
	}
	p.Listed()
	o, _ := p.Next()
	if diff := cmp.Diff(model.Observation{Scope: "x", Synced: true, Resources: []model.Resource{{ID: "1"}}, Rejects: []model.Reject{bad}}, o); diff != "" {
		t.Error(diff)
	}
	p.Reject(bad)
	p.Listed()
	if o, news := p.Next(); news {
		t.Errorf("with nothing new: %+v", o)
	}
}

type stoppedSink struct{}

func (stoppedSink) Observe(context.Context, model.Observation) error { return errors.New("stopped") }

func TestAStateThatWasNotTakenIsSentAgain(t *testing.T) {
	p := publish.New(publish.Options{Scope: "x"})
	p.Listed()
	err := p.Send(t.Context(), stoppedSink{})
	if o, news := p.Next(); err == nil || !news || !o.Synced {
		t.Errorf("after the error %v: %+v", err, o)
	}
}
