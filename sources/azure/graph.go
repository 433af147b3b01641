package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const (
	// subscriptionsPerQuery and rowsPerPage are Resource Graph's limits.
	subscriptionsPerQuery = 299
	rowsPerPage           = 1000
	// pagesPerQuery keeps a flood of changes within a tenth of the quota.
	pagesPerQuery = 8
	// historyOverlap is how far each query reaches back: a change should show within five minutes.
	historyOverlap = 10 * time.Minute
	// largeEstate is the number of subscriptions above which one query saves enough to stand in for their listings.
	largeEstate = 10

	// A query has a next page only if its rows have an id.
	candidatesQuery = `resources | project id, state = tostring(properties.provisioningState)` +
		` | where isnotempty(state) and state !~ 'Succeeded' | order by id asc`
	historyQuery = `resourcechanges | extend at = todatetime(properties.changeAttributes.timestamp)` +
		` | where at > datetime(%s) | project id, at, properties | order by at desc, id asc`
)

var errTooManyRows = errors.New("the answer from Resource Graph is incomplete")

// graph asks Resource Graph about all subscriptions at once. Its index lags and may omit
// anything, so it only says what to read and who wrote. Nothing depends on it.
type graph struct {
	source *Source
	client *arm.Client
	// current is set while the last query for candidates was answered in full.
	current atomic.Bool

	// states holds the last candidates' states by id, and seen the ids of the last changes.
	states map[string]string
	seen   map[string]bool
}

// standsIn reports whether the listings of all resources may come less often. g may be nil.
func (g *graph) standsIn() bool {
	return g != nil && g.current.Load() && len(g.source.subscriptions) > largeEstate
}

func (g *graph) run(ctx context.Context, sink model.Sink) {
	g.states, g.seen = nil, nil
	defer g.current.Store(false)
	options, failing := g.source.options, false
	for ctx.Err() == nil {
		err := g.findCandidates(ctx)
		g.current.Store(err == nil)
		if err = cmp.Or(err, g.readHistory(ctx, sink)); err != nil && !failing && ctx.Err() == nil {
			options.Logger.Warn("cannot query Resource Graph; all goes on without it", "error", options.explain(err))
		}
		wait := options.ActivityInterval
		if failing = err != nil; arm.Refused(err) {
			wait *= 10
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// findCandidates asks for a read of each sampled resource that has become suspect, changed its state or ceased to be suspect.
func (g *graph) findCandidates(ctx context.Context) error {
	states := map[string]string{}
	err := g.query(ctx, candidatesQuery, func(row json.RawMessage) {
		var e struct{ ID, State string }
		if json.Unmarshal(row, &e) == nil && translate.Suspect(e.State) {
			if states[e.ID] = e.State; g.states[e.ID] != e.State {
				g.askToRead(e.ID)
			}
		}
	})
	if err != nil && !errors.Is(err, errTooManyRows) {
		return err
	}
	for id := range g.states {
		if states[id] == "" {
			g.askToRead(id)
		}
	}
	g.states = states
	return err
}

func (g *graph) askToRead(text string) {
	if id, ok := translate.ParseID(text); ok && g.source.catalog.AnyKind(id).Sampled() {
		if sub, watched := g.source.subscriptions[id.Subscription()]; watched {
			sub.inbox.add(hint{id: id})
		}
	}
}

// readHistory passes a change on once its resource is followed, which may be at a later query.
func (g *graph) readHistory(ctx context.Context, sink model.Sink) error {
	s, seen := g.source, map[string]bool{}
	o := model.Observation{Scope: translate.Scope(s.options.Subscriptions[0])}
	since := time.Now().Add(-historyOverlap - s.options.ActivityInterval).UTC().Format(time.RFC3339)
	err := g.query(ctx, fmt.Sprintf(historyQuery, since), func(row json.RawMessage) {
		notice, ok := translate.ReadNotice(row)
		if !ok || !s.worthReading(notice.Activity) {
			return
		}
		if key := notice.Change.Key() + notice.Change.Time.String(); !seen[key] {
			if seen[key] = true; !g.seen[key] {
				o.Changes = append(o.Changes, notice.Change)
				s.activityPublisher(notice.ID.Subscription()).Object(notice.Redacted(), false)
			}
		}
	})
	if err == nil || errors.Is(err, errTooManyRows) {
		g.seen = seen
	}
	if len(o.Changes) > 0 {
		_ = sink.Observe(ctx, o) // It fails only when the daemon stops, which also ends ctx.
	}
	return err
}

func (g *graph) query(ctx context.Context, query string, visit func(row json.RawMessage)) (incomplete error) {
	type options struct {
		Top    int    `json:"$top"`
		Token  string `json:"$skipToken,omitempty"`
		Format string `json:"resultFormat"`
	}
	type request struct {
		Subscriptions []string `json:"subscriptions"`
		Query         string   `json:"query"`
		Options       options  `json:"options"`
	}
	for subscriptions := range slices.Chunk(g.source.options.Subscriptions, subscriptionsPerQuery) {
		token := ""
		for n := 0; n < pagesPerQuery && (n == 0 || token != ""); n++ {
			body, _ := json.Marshal(request{subscriptions, query, options{rowsPerPage, token, "objectArray"}}) // These types cannot fail.
			answer, err := g.client.Post(ctx, "/providers/Microsoft.ResourceGraph/resources", apiVersion("2022-10-01"), body)
			if err != nil {
				return err
			}
			var page struct {
				Data      []json.RawMessage `json:"data"`
				Token     string            `json:"$skipToken"`
				Truncated string            `json:"resultTruncated"`
			}
			if err := json.Unmarshal(answer, &page); err != nil || page.Data == nil {
				return errors.New("the answer from Resource Graph is not a page of rows")
			}
			for _, row := range page.Data {
				visit(row)
			}
			if token = page.Token; page.Truncated == "true" && token == "" || token != "" && n+1 == pagesPerQuery {
				incomplete = errTooManyRows
			}
		}
	}
	return incomplete
}

func (g *graph) probe(ctx context.Context) model.Check {
	check := model.Check{Subject: "azure", What: "Resource Graph"}
	if err := g.query(ctx, candidatesQuery, func(json.RawMessage) {}); err != nil {
		return check.Warned("callers are named later without it: "+g.source.options.explain(err), "To stop asking, set sources.azure.resource_graph to false.")
	}
	return check.Passed("may be queried")
}
