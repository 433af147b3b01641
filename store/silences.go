package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// mostSilences bounds those that have not expired, since each delivery reads them.
const mostSilences = model.MaxLimit

// AddSilence stores a silence, with an id and a start of now unless it has
// them. If the id is taken, the stored silence stays and is returned. A silence
// that is refused is [model.ErrInvalid].
func (s *Store) AddSilence(ctx context.Context, silence model.Silence) (model.Silence, error) {
	now := s.now()
	silence.ID = cmp.Or(clean(silence.ID), strings.ToLower(rand.Text()[:12]))
	if silence.Starts.IsZero() {
		silence.Starts = now
	}
	silence.Starts, silence.Expires = stored(silence.Starts), stored(silence.Expires)
	silence.Author, silence.Reason = model.Printable(silence.Author), model.Printable(silence.Reason)
	if !silence.Expires.After(now) {
		return model.Silence{}, fmt.Errorf("%w: a silence must expire in the future", model.ErrInvalid)
	}
	if err := silence.Validate(); err != nil {
		return model.Silence{}, fmt.Errorf("%w: %w", model.ErrInvalid, err)
	}
	err := s.writeAcross(ctx, "add silence", func(t *txn) error {
		silence.Coverage = nil
		if err := recordCoverage(t, &silence); err != nil {
			return err
		}
		if t.wide {
			t = t.as(everyone)
		}
		if existing, err := silenceByID(t, silence.ID); !errors.Is(err, model.ErrNotFound) {
			silence = existing
			return err
		}
		var count int
		if err := t.row(`SELECT count(*) FROM silences WHERE installation = $1 AND expires_at > $2`, now.UnixMicro()).Scan(&count); err != nil {
			return err
		}
		if count >= mostSilences {
			return fmt.Errorf("%w: there are %d silences already", model.ErrInvalid, count)
		}
		return s.saveSilence(t, silence, now)
	})
	return silence, err
}

// ExpireSilence ends a silence now, unless it has ended, or returns [model.ErrNotFound].
func (s *Store) ExpireSilence(ctx context.Context, id string) error {
	return s.writeAcross(ctx, "expire silence", func(t *txn) error {
		now := stored(s.now())
		t, silence, err := findSilence(t, clean(id))
		if err != nil || !silence.Expires.After(now) {
			return err
		}
		if silence.Expires = now; silence.Starts.After(now) {
			silence.Starts = now
		}
		return s.saveSilence(t, silence, now)
	})
}

// AdvanceSilences queues the incidents of each silence that has started or
// expired since the last call, so that people hear of a fault that outlasts its
// silence. It returns when to call again, or the zero time.
func (s *Store) AdvanceSilences(ctx context.Context) (next time.Time, err error) {
	findNext := func(t *txn) error {
		return t.row(`SELECT min(due_at) FROM silences WHERE ` + appliesHere).Scan((*timeColumn)(&next))
	}
	now := s.now()
	if err := s.read(ctx, "read silences", findNext); err != nil || next.IsZero() || next.After(now) {
		return next, err
	}
	err = s.writeAcross(ctx, "advance silences", func(t *txn) error {
		for _, owner := range []*txn{t, t.as(everyone)} {
			due, err := bodies[model.Silence](owner, `SELECT body FROM silences WHERE installation = $1 AND due_at <= $2`, now.UnixMicro())
			if err != nil {
				return err
			}
			for _, silence := range due {
				// An earlier version recorded no coverage.
				if silence.Coverage == nil && silence.Active(now) {
					everywhere := *t
					everywhere.wide = t.shared
					if err := recordCoverage(&everywhere, &silence); err != nil {
						return err
					}
				}
				if err := s.saveSilence(owner, silence, now); err != nil {
					return err
				}
			}
		}
		return findNext(t)
	})
	return next, err
}

// saveSilence also queues the open incidents that the silence touches.
func (s *Store) saveSilence(t *txn, silence model.Silence, now time.Time) error {
	body, err := json.Marshal(silence)
	if err != nil {
		return fmt.Errorf("%w: %w", model.ErrInvalid, err)
	}
	var due time.Time
	switch {
	case now.Before(silence.Starts):
		due = silence.Starts
	case now.Before(silence.Expires):
		due = silence.Expires
	}
	_, err = t.exec(`
		INSERT INTO silences (installation, id, starts_at, expires_at, due_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (installation, id) DO UPDATE SET
			starts_at = excluded.starts_at, expires_at = excluded.expires_at, due_at = excluded.due_at, body = excluded.body`,
		silence.ID, silence.Starts.UnixMicro(), silence.Expires.UnixMicro(), nullTime(due), string(body))
	if err != nil || now.Before(silence.Starts) {
		return err
	}
	names, err := t.silencedInstallations()
	if err != nil {
		return err
	}
	return each(names, func(name string) error { return s.requeueMatching(t.as(name), silence) })()
}

func (s *Store) requeueMatching(t *txn, silence model.Silence) error {
	firing, err := bodies[model.Finding](t, `SELECT body FROM findings WHERE installation = $1 AND state = $2 ORDER BY since, id`, string(model.Firing))
	if err != nil {
		return err
	}
	var incidents []string
	for _, f := range firing {
		if f.Incident != "" && silence.Matchers.Matches(f) {
			incidents = append(incidents, f.Incident)
		}
	}
	slices.Sort(incidents)
	return s.requeue(t, slices.Compact(incidents)...)
}

// requeue queues a delivery of each incident for people.
func (s *Store) requeue(t *txn, incidents ...string) error {
	c, err := s.newCommit(t, len(incidents))
	if err != nil {
		return err
	}
	if c.destinations, err = s.destinationsOf(t); err != nil {
		return err
	}
	return each(incidents, func(id string) error { return c.enqueue(model.People, id, c.number(), sql.NullString{}) })()
}

func silenceByID(t *txn, id string) (model.Silence, error) {
	return oneBody[model.Silence](t, `SELECT body FROM silences WHERE installation = $1 AND id = $2`, id)
}

func activeSilences(t *txn, now time.Time) ([]model.Silence, error) {
	return bodies[model.Silence](t,
		`SELECT body FROM silences WHERE `+appliesHere+` AND starts_at <= $2 AND expires_at > $2 ORDER BY id`, now.UnixMicro())
}

// stored is a time as a column would give it back.
func stored(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }
