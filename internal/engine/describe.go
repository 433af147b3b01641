package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// Providers' messages have no limit, and every destination has one.
const (
	longestSummary = 600
	longestCode    = 100
	longestMessage = 2000
)

// describe returns the track's finding as its latest verdict would have it.
func (e *Engine) describe(t *track) model.Finding {
	r, verdict, next := t.subject.resource, t.verdict, t.Finding
	next.Detector, next.Severity = t.detector, verdict.Severity
	next.Summary = tidyText(verdict.Summary, longestSummary)
	next.Cause = model.Cause{Code: tidyText(verdict.Cause.Code, longestCode), Message: tidyText(verdict.Cause.Message, longestMessage)}
	// Half a command is worse than a long one.
	next.Fix = model.Printable(verdict.Fix)
	next.Labels, next.Tags, next.Link = r.Labels, r.Tags, r.Link
	known := next.Change
	if !t.Told.Time.Equal(t.Onset.Time) {
		t.Told, known = t.Onset, nil
	}
	next.Change = detectors.Blame(e.input(t.subject), verdict, t.Told, known)
	return next
}

// blame looks again for the change behind what the finding already says.
func (e *Engine) blame(t *track) *model.Attribution {
	in := e.input(t.subject)
	if !t.Told.Time.Equal(t.Onset.Time) {
		// The verdict and the resource's last write are now about a newer goal. Only a late record can add anything.
		r := *in.Resource
		r.LastWrite, in.Resource = nil, &r
		return detectors.Blame(in, detectors.Verdict{Lookback: t.verdict.Lookback}, t.Told, t.Finding.Change)
	}
	return detectors.Blame(in, t.verdict, t.Told, t.Finding.Change)
}

func tidyText(text string, limit int) string {
	return model.Clip(strings.TrimSpace(model.Printable(text)), limit)
}

func sameFinding(a, b model.Finding) bool {
	return onlyReworded(a, b) && a.Summary == b.Summary && a.Cause == b.Cause && a.Fix == b.Fix &&
		a.Link == b.Link && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Tags, b.Tags)
}

// onlyReworded reports whether two versions of a finding differ in nothing but words.
func onlyReworded(a, b model.Finding) bool {
	return a.Detector == b.Detector && a.Severity == b.Severity && a.Cause.Code == b.Cause.Code &&
		a.CausedBy == b.CausedBy && a.Incident == b.Incident && sameChange(a.Change, b.Change)
}

func sameChange(a, b *model.Attribution) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := *a, *b
	x.Time, y.Time = time.Time{}, time.Time{}
	return x == y && a.Time.Equal(b.Time)
}

// findingID is derived and not random, so that a replay gives the same ids each time.
func (e *Engine) findingID(f model.Finding) string {
	return digest(e.options.Installation, f.Detector, f.Resource, stamp(f.Since))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func stamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339Nano) }
