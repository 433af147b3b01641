package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	longestAuthor = 200
	longestReason = 1000
	// LongestSilence keeps a mistyped duration from muting a fault for good.
	LongestSilence = 366 * 24 * time.Hour
)

// Silence keeps the findings that it matches from people for a while.
type Silence struct {
	ID       string    `json:"id"`
	Matchers Matcher   `json:"matchers"`
	Author   string    `json:"author"`
	Reason   string    `json:"reason"`
	Starts   time.Time `json:"starts_at"`
	Expires  time.Time `json:"expires_at"`
	// Coverage is set if the matchers name an incident. It holds, by incident id, how bad that was when the silence was made.
	Coverage map[string]Coverage `json:"coverage,omitempty"`
}

// Covers reports whether the silence, while it holds, keeps a finding from people.
func (s Silence) Covers(f Finding) bool {
	coverage, limited := s.Coverage[f.Incident]
	return s.Matchers.Matches(f) && (!limited || coverage.Covers(f))
}

// Active reports whether the silence holds at a moment.
func (s Silence) Active(now time.Time) bool { return !now.Before(s.Starts) && now.Before(s.Expires) }

// Validate says what is wrong with a silence, in words for whoever asked for it.
func (s Silence) Validate() error {
	switch {
	case len(s.Matchers.Words()) == 0:
		return errors.New("a silence needs a matcher; resource=* matches everything")
	case strings.TrimSpace(s.Author) == "" || utf8.RuneCountInString(s.Author) > longestAuthor:
		return fmt.Errorf("a silence needs an author, of at most %d characters", longestAuthor)
	case strings.TrimSpace(s.Reason) == "" || utf8.RuneCountInString(s.Reason) > longestReason:
		return fmt.Errorf("a silence needs a reason, of at most %d characters", longestReason)
	case !s.Expires.After(s.Starts):
		return errors.New("a silence must expire after it starts")
	case s.Expires.Sub(s.Starts) > LongestSilence:
		return errors.New("a silence lasts a year at most")
	}
	return s.Matchers.Validate()
}

// Silencing returns the longest-lasting of the silences that cover a finding, or nil.
func Silencing(silences []Silence, f Finding) *Silence {
	var longest *Silence
	for i, s := range silences {
		if s.Covers(f) && (longest == nil || s.Expires.After(longest.Expires)) {
			longest = &silences[i]
		}
	}
	return longest
}

// SilencingAll returns the first of the findings' silences to expire, or nil if any finding is not silenced.
func SilencingAll(silences []Silence, findings []Finding) *Silence {
	var first *Silence
	for _, f := range findings {
		s := Silencing(silences, f)
		if s == nil {
			return nil
		}
		if first == nil || s.Expires.Before(first.Expires) {
			first = s
		}
	}
	return first
}

// Telling returns the members that routes and silences judge an incident by:
// while it is open, those that fire, and info ones only if there is nothing worse.
func (i Incident) Telling(members []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(members), func(f Finding) bool {
		return i.ResolvedAt.IsZero() && f.State == Resolved || f.Severity == Info && i.Severity != Info
	})
}
