package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// A silence belongs to everyone if it was added through [Store.Everywhere], and
// otherwise to one installation, as the maintenance windows in its configuration do.

// holdsHere is the condition for the silences that hold in an installation.
const holdsHere = `installation IN ($1, '')`

// silenceOwner returns the transaction as the owner of a new silence.
func (t *txn) silenceOwner() *txn {
	if t.wide {
		return t.as(everyone)
	}
	return t
}

// listSilences shows in a wide view whom each silence holds for. Installations
// may choose the same id, so another's is shown as id@installation.
func listSilences(t *txn, expiringAfter int64) ([]model.Silence, error) {
	return collect(t, func(rows *sql.Rows, silence *model.Silence) error {
		var owner string
		var body []byte
		if err := rows.Scan(&owner, &body); err != nil {
			return err
		}
		if err := json.Unmarshal(body, silence); err != nil || !t.wide || owner == everyone {
			return err
		}
		if owner != t.installation {
			silence.ID += "@" + owner
		}
		var err error
		silence.Matchers, err = limitedTo(silence.Matchers, owner)
		return err
	}, `SELECT installation, body FROM silences WHERE (installation = '' OR `+t.scope()+`) AND expires_at > $2
		ORDER BY expires_at DESC, id, installation LIMIT $3`, expiringAfter, model.MaxLimit)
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

// findSilence takes an id as listSilences shows it, and also returns the transaction as its owner.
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

// silenced lists the installations that a silence of t's holds for.
func (t *txn) silenced() ([]string, error) {
	names, err := t.installations()
	if err != nil || t.installation != everyone {
		return names[:1], err
	}
	return names[1:], nil
}
