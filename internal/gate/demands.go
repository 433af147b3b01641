package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/httpurl"
)

// Demands are what [Verify] is to ask of a deploy, beyond that it works.
type Demands struct {
	// Soak is how long all must go on working, with no restart.
	Soak time.Duration
	// Restarts is how many each container is allowed on its way up.
	Restarts int
	// Images must be the ones that serve, wherever their repositories are used.
	Images []string
	// Revision must have been applied by each GitOps object that is named by id.
	Revision string
	// URLs must answer with 2xx at the end.
	URLs []string
}

// Check names the flag whose value cannot be used, and why.
func (d Demands) Check() error {
	switch {
	case d.Soak < 0:
		return errors.New("--soak cannot be negative")
	case d.Restarts < 0:
		return errors.New("--allow-restarts cannot be negative")
	case d.Revision != "" && !commitPattern.MatchString(d.Revision) && !chartVersionPattern.MatchString(d.Revision):
		return fmt.Errorf("--revision %q is neither a commit of 7 to 64 hex digits nor a chart's version; for a branch or a tag, give what `git rev-parse` prints", d.Revision)
	case slices.ContainsFunc(d.URLs, func(url string) bool { return !httpurl.Valid(url) }):
		return errors.New("--url must be an http or https address, such as https://shop.example.com/healthz")
	}
	for _, text := range d.Images {
		if !imagePattern.MatchString(text) {
			return fmt.Errorf("--expect-image %q is neither REPOSITORY:TAG nor REPOSITORY@sha256:DIGEST; is a variable not set?", text)
		}
	}
	return nil
}

// demanded is how the demands stand.
type demanded struct {
	// unmet says which keeps the deploy from passing, if any does.
	unmet   string
	syncs   map[string]*syncWait
	managed map[string]bool
	soaking map[soaked]*soak
	// inSoak is set while all works, and has not for long enough.
	inSoak bool
	// interruption is what last made the soak begin again.
	interruption string
	asking       asking
}

func newDemanded() demanded {
	return demanded{syncs: map[string]*syncWait{}, managed: map[string]bool{}, soaking: map[soaked]*soak{}}
}

// withDemands adds them to what is expected of a resource.
func (v *verifier) withDemands(s engine.Status, expected engine.Expectation) engine.Expectation {
	r := s.Resource
	expected.Restarts = v.Demands.Restarts
	expected.Outgoing = v.precedesRevision(r) || v.wrongImage(r) != "" && !v.impact.changed[r.ID]
	if soak := v.soaking[soakedOf(r)]; soak != nil {
		expected.Soaking, expected.Restarted = true, soak.broken
	}
	return expected
}

// demandVersions holds back the items that work, but are not the version asked for.
func (v *verifier) demandVersions(result *Result) {
	v.unmet = ""
	if len(v.unread()) == 0 {
		v.demandImages(result)
		v.demandRevision(result)
	}
}

// demandLast lists what comes once all else works: the soak, and then the URLs.
func (v *verifier) demandLast(result *Result) {
	v.demandSoak(result)
	v.demandURLs(result)
}

// lastDemandsDecided reports whether they let a wait end that is otherwise decided. Only a pass has to wait for them.
func (v *verifier) lastDemandsDecided(ctx context.Context, result Result) bool {
	if result.CommandFailed() || result.Count(Broken)+result.Count(Unknown)+len(result.Unread) > 0 {
		return true
	}
	return !v.inSoak && v.urlsAnswer(ctx)
}

// itemOf returns a resource's item, which it adds if there is none.
func (r *Result) itemOf(resource *model.Resource) *Item {
	i := slices.IndexFunc(r.Items, func(item Item) bool { return item.Resource.ID == resource.ID })
	if i < 0 {
		i, r.Items = len(r.Items), append(r.Items, Item{Resource: resource, State: Skipped})
	}
	return &r.Items[i]
}

// flagItem stands for a demand that no resource does.
func flagItem(flag, value string, state State, detail string, lasted time.Duration) Item {
	return Item{Resource: &model.Resource{ID: flag + " " + value, Kind: flag, Name: value}, State: state, Detail: detail, For: lasted}
}
