package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/watcherd/watcherd/model"
)

// piecemeal is a sink that asks for pieces of ten.
type piecemeal []model.Observation

func (*piecemeal) PieceSize() int { return 10 }

func (p *piecemeal) Observe(_ context.Context, o model.Observation) error {
	*p = append(*p, o)
	return nil
}

// discoveringState has listed its pods, and waits only for discovery.
func discoveringState() *state {
	s := newState(Options{Name: "prod", Logger: slog.New(slog.DiscardHandler)})
	s.begin(nil)
	s.finishKind("Pod")
	return s
}

func TestOnlyAListingGoesInPieces(t *testing.T) {
	s := discoveringState()
	s.discovered()
	for _, step := range []struct{ prefix, want string }{{"listed", "[10 false 10 false 5 true]"}, {"added", "[25 false]"}} {
		s.translator.Flush()
		for i := range 25 {
			if err := s.translator.Apply(fmt.Appendf(nil, `{"apiVersion": "a.example/v1", "kind": "Widget", "metadata": {"name": "%s-%d"},
				"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, step.prefix, i), false); err != nil {
				t.Fatal(err)
			}
		}
		var sink piecemeal
		err := s.send(t.Context(), s.publisher, &sink)
		var got []string
		ids := map[string]bool{}
		for _, o := range sink {
			got = append(got, fmt.Sprint(len(o.Resources), o.Synced))
			for _, r := range o.Resources {
				ids[r.ID] = true
			}
		}
		if err != nil || fmt.Sprint(got) != step.want || len(ids) != 25 {
			t.Errorf("%s: sent %v with %d ids, want %s; %v", step.prefix, got, len(ids), step.want, err)
		}
	}
}

func TestKindsThatDiscoveryHasNeverNamedAreNotAbsent(t *testing.T) {
	s := discoveringState()
	c := &customFeeds{options: Options{Skip: []string{"*.skipped.example"}}, state: s, doubted: map[string]string{}}
	expect := func(failure error, want ...string) {
		t.Helper()
		c.reconcile(t.Context(), nil, failure)
		if got := s.unlisted(); !slices.Equal(got, want) || !s.publisher.Readable() || s.describeFailures() != "" {
			t.Errorf("unlisted %v, want %v; readable %v; failures %q", got, want, s.publisher.Readable(), s.describeFailures())
		}
	}
	expect(errors.New("discovery is down"), "*.*")

	c.served = served{kinds: map[schema.GroupKind]servedKind{}, stale: map[string]bool{"down.example": true, "skipped.example": true, "custom.metrics.k8s.io": true}}
	found := kind{s.declare("up.example/v1", "Widget", "widgets", false)}
	s.await(found)
	expect(nil, "*.*", "*.down.example")
	s.finishKind(found.Key())
	expect(nil, "*.down.example")
	c.served.stale = nil
	expect(nil)
}
