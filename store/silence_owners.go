package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// A silence belongs to everyone if it was added through [Store.Everywhere], and
// otherwise to one installation, as the maintenance windows in its configuration do.

// appliesHere is the condition for the silences that apply in an installation.
const appliesHere = `installation IN ($1, '')`

// Silences returns up to [model.MaxLimit] silences that expire after a moment,
// the last to expire first. Pass the present for the active and future ones, or the zero time for all.
//
// Through [Store.Everywhere], a silence of one installation names it in its matchers.
// Two installations may choose the same id, so another's is shown as id@installation.
func (s *Store) Silences(ctx context.Context, expiringAfter time.Time) ([]model.Silence, error) {
	return list(ctx, s, "list silences", func(rows *sql.Rows, silence *model.Silence) error {
		var owner string
		if err := rows.Scan(&owner, asJSON(silence)); err != nil || !s.wide || owner == everyone {
			return err
		}
		if owner != s.installation {
			silence.ID += "@" + owner
		}
		var err error
		silence.Matchers, err = limitedTo(silence.Matchers, owner)
		return err
	}, `SELECT installation, body FROM silences WHERE (installation = '' OR `+scope(s.wide)+`) AND expires_at > $2
		ORDER BY expires_at DESC, id, installation LIMIT $3`, expiringAfter.UnixMicro(), model.MaxLimit)
}

// limitedTo returns a matcher that names the one installation in which it holds.
// One that rules that installation out is left as it is.
func limitedTo(m model.Matcher, installation string) (model.Matcher, error) {
	const key = "installation"
	criteria := m.Criteria()
	if i := slices.IndexFunc(criteria, func(c model.Criterion) bool { return c.Key == key }); i >= 0 && !criteria[i].Fits(installation) {
		return m, nil
	}
	criteria = slices.DeleteFunc(criteria, func(c model.Criterion) bool { return c.Key == key })
	return model.NewMatcher(append(criteria, model.Criterion{Key: key, Is: []string{installation}})...)
}

// findSilence takes an id as [Store.Silences] shows it, and also returns the transaction as its owner.
func findSilence(t *txn, id string) (*txn, model.Silence, error) {
	for _, owner := range []*txn{t, t.as(everyone)} {
		if silence, err := silenceByID(owner, id); !errors.Is(err, model.ErrNotFound) {
			return owner, silence, err
		}
	}
	at := strings.LastIndex(id, "@")
	if at < 0 || !t.wide {
		return t, model.Silence{}, model.ErrNotFound
	}
	owner := t.as(id[at+1:])
	silence, err := silenceByID(owner, id[:at])
	return owner, silence, err
}

// silencedInstallations lists those that a silence owned by t applies to.
func (t *txn) silencedInstallations() ([]string, error) {
	names, err := t.installations()
	if err != nil || t.installation != everyone {
		return names[:1], err
	}
	return names[1:], nil
}
