package daemon

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/util/nearest"
)

const (
	// answerTimeout allows the leader a few looks at the questions.
	answerTimeout = 5 * replicaInterval
	// mostNearest is how many ids are offered for one that is not known.
	mostNearest = 3
)

// inspector runs a function on the engine's goroutine, and returns once it has.
type inspector func(context.Context, func(*engine.Engine)) error

// counts spares the engine its walk over everything each time that a live page is fetched. Use it inside an [inspector].
type counts struct {
	kinds []engine.KindCount
	at    time.Time
}

func (c *counts) of(e *engine.Engine, now time.Time) []engine.KindCount {
	if now.Sub(c.at) > 5*time.Second {
		c.kinds, c.at = e.Count(), now
	}
	return c.kinds
}

// ask answers from this replica's engine if it leads, and otherwise asks the leader through the store.
func (d *daemon) ask(ctx context.Context, q api.Question) (answer api.Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	own := q.Installation == "" || q.Installation == d.Config.Installation
	if inspect := d.inspector.Load(); own && inspect != nil {
		return d.answer(ctx, *inspect, q.Resource)
	}
	everywhere := d.store.Everywhere()
	asked, err := everywhere.Ask(ctx, store.Question{Installation: q.Installation, Text: q.Resource})
	for err == nil && pause(ctx, replicaInterval/10) {
		var text []byte
		if text, err = everywhere.Answer(ctx, asked); text != nil {
			return answer, json.Unmarshal(text, &answer)
		}
	}
	if ctx.Err() != nil {
		return answer, api.ErrNoLeader
	}
	return answer, err
}

// answerQuestions leaves a failure to the asker's timeout, and to the check of the store.
func (t *term) answerQuestions(ctx context.Context) {
	questions, _ := t.store.Questions(ctx)
	answers := map[string][]byte{}
	for _, q := range questions {
		if answers[q.Text] == nil {
			answer, err := t.answer(ctx, t.core.inspect, q.Text)
			if err != nil {
				return
			}
			answers[q.Text], _ = json.Marshal(answer)
		}
		if t.store.SaveAnswer(ctx, q, answers[q.Text]) != nil {
			return
		}
	}
}

func (d *daemon) answer(ctx context.Context, inspect inspector, resource string) (answer api.Answer, err error) {
	var why api.Why
	var known bool
	var others []*model.Resource
	resource = strings.TrimSpace(resource)
	err = inspect(ctx, func(e *engine.Engine) {
		if resource == "" {
			answer.Watched = d.counts.of(e, d.Now())
		} else if why.Explanation, known = e.Explain(resource); !known {
			others = e.Resources()
		}
	})
	switch {
	case err != nil:
		return api.Answer{}, api.ErrNoLeader
	case resource == "":
		return answer, nil
	case !known:
		// The portal shows an id in another case than the one that is kept.
		ids := nearestIDs(resource, others)
		if len(ids) > 0 && ids[0] != resource && strings.EqualFold(ids[0], resource) {
			return d.answer(ctx, inspect, ids[0])
		}
		return api.Answer{Nearest: ids}, nil
	}
	now := d.Now()
	silences, err := d.store.Silences(ctx, now)
	why.Silence = model.Silencing(slices.DeleteFunc(silences, func(s model.Silence) bool { return !s.Active(now) }), why.Example)
	why.Destinations = notify.Reached(d.destinations.all, d.destinations.routes, why.Example)
	return api.Answer{Why: &why}, err
}

// nearestIDs prefers the ids that have the most of the typed one's parts, as in shop/api, and then the least misspelt.
func nearestIDs(typed string, resources []*model.Resource) (ids []string) {
	parts := strings.FieldsFunc(strings.ToLower(typed), func(r rune) bool { return r == '/' || r == ' ' })
	parts = parts[:min(len(parts), 16)]
	best := 1
	for _, r := range resources {
		id, shared := strings.ToLower(r.ID), 0
		for _, part := range parts {
			if strings.Contains(id, part) {
				shared++
			}
		}
		if shared > best {
			best, ids = shared, ids[:0]
		}
		if shared == best {
			ids = append(ids, r.ID)
		}
	}
	slices.Sort(ids)
	// The edit distance is slow, so very many that fit equally well are not all tried.
	ids = ids[:min(len(ids), 2000)]
	var found []string
	for len(ids) > 0 && len(found) < mostNearest {
		next := nearest.Name(model.Clip(typed, 300), ids)
		found, ids = append(found, next), slices.DeleteFunc(ids, func(id string) bool { return id == next })
	}
	return found
}
