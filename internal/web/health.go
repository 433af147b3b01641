package web

import (
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

const mostRejects = 10

type healthPage struct {
	frame
	Rejects []model.StoredReject
}

func (s site) health(v *request) (err error) {
	page := healthPage{frame: v.frame}
	page.Title, page.Section = "Health", "health"
	if page.Rejects, err = s.Store.Rejects(v.Context(), mostRejects); err == nil {
		show(s, v.w, v.status(), "health.html", page)
	}
	return err
}

// Sources returns the scopes that are in a condition.
func (f frame) Sources(condition api.Condition) (scopes []string) {
	for _, source := range f.Health.Sources {
		if source.State == condition {
			scopes = append(scopes, source.Scope)
		}
	}
	return scopes
}

// Unreachable returns the destinations that refused their last message.
func (f frame) Unreachable() (names []string) {
	for _, destination := range f.Health.Destinations {
		if destination.State == api.Failing {
			names = append(names, destination.Name)
		}
	}
	return names
}
