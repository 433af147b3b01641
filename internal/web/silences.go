package web

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

const mostExpired = 10

type silencesPage struct {
	frame
	Current, Expired []silenceRow
	Form             url.Values
	// CountedAll is false if there are too many findings to try them all.
	CountedAll bool
}

type silenceRow struct {
	model.Silence
	Holds bool
	// Matched counts the firing findings that it fits, so that a typo shows.
	Matched int
}

func (s site) silences(v *request) error {
	silences, err := s.Store.Silences(v.Context(), time.Time{})
	if err != nil {
		return err
	}
	page, now := silencesPage{frame: v.frame, Form: v.PostForm}, s.Now()
	page.Title, page.Section = "Silences", "silences"
	for _, silence := range silences {
		r := silenceRow{Silence: silence, Holds: silence.Active(now)}
		if !silence.Expires.After(now) {
			page.Expired = append(page.Expired, r)
			continue
		}
		page.Current = append(page.Current, r)
	}
	if len(page.Current) > 0 {
		page.CountedAll, err = api.EachFinding(v.Context(), s.Store, []model.State{model.Firing}, func(f model.Finding) {
			for i := range page.Current {
				if page.Current[i].Covers(f) {
					page.Current[i].Matched++
				}
			}
		})
		if err != nil {
			return err
		}
	}
	slices.Reverse(page.Current)
	page.Expired = page.Expired[:min(len(page.Expired), mostExpired)]
	show(s, v.w, v.status(), "silences.html", page)
	return nil
}

func (s site) changeSilences(v *request) error {
	if id := v.PostForm.Get("expire"); id != "" {
		return s.submitted(v, s.Store.ExpireSilence(v.Context(), id), s.silences)
	}
	matchers, err := model.ParseMatcher(v.PostForm["matchers"])
	if err != nil {
		return s.submitted(v, fmt.Errorf("%w: %w", model.ErrInvalid, err), s.silences)
	}
	return s.submitted(v, s.addSilence(v, matchers), s.silences)
}
