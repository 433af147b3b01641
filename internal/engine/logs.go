package engine

import (
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// logsLead is how long before a fault fires its logs are asked for, so that the alert has them and need not wait.
	logsLead = 10 * time.Second
	// logsRetry is the least time before an unanswered request is made again.
	logsRetry  = 5 * time.Minute
	maxLogLine = 300
)

// fetchedLogs are a container's last lines, and the fault that they are about.
type fetchedLogs struct {
	Onset time.Time `json:"onset"`
	Code  string    `json:"code,omitempty"`
	Lines []string  `json:"lines,omitempty"`
}

// askedLogs is a track's latest request.
type askedLogs struct {
	container, code string
	at              time.Time
}

// logsDue is when to ask for the logs of the track's fault. It is zero if there is no need.
func (e *Engine) logsDue(t *track) time.Time {
	fetched := t.Logs.Onset.Equal(t.Onset.Time) && t.Logs.Code == t.verdict.Cause.Code
	switch {
	case !e.options.Logs || e.options.Mode.onRequest || !t.faulty() || t.verdict.Container == "" || fetched:
		return time.Time{}
	case t.askedLogs.container == t.verdict.Container && t.askedLogs.code == t.verdict.Cause.Code:
		return t.askedLogs.at.Add(logsRetry)
	case t.firing() && t.ReportedOnset.Time.Equal(t.Onset.Time):
		return e.now
	}
	return earliest(t.due(), t.limit()).Add(-logsLead)
}

func (e *Engine) askForLogs(t *track) {
	if due := e.logsDue(t); !due.IsZero() && !e.now.Before(due) {
		t.askedLogs = askedLogs{t.verdict.Container, t.verdict.Cause.Code, e.now}
		e.output.logRequests = append(e.output.logRequests, t.logRequest())
	}
}

func (t *track) logRequest() model.LogRequest {
	return model.LogRequest{Scope: t.subject.Scope, Resource: t.subject.key, Container: t.verdict.Container}
}

// recordLogs takes lines whether or not they were asked for, so that a replay needs no requests.
func (e *Engine) recordLogs(logs model.Logs) {
	s := e.subjects[logs.Resource]
	if s == nil {
		return
	}
	for _, t := range s.Tracks {
		if t.verdict.Container == logs.Container {
			t.Logs = fetchedLogs{t.Onset.Time, t.verdict.Cause.Code, CleanLogs(logs.Lines)}
			t.askedLogs = askedLogs{}
			e.toReview.add(s.key)
		}
	}
}

// logs returns the lines that belong to the latest verdict.
func (t *track) logs() []string {
	if t.verdict.Container == "" || !t.Logs.Onset.Equal(t.Onset.Time) {
		return nil
	}
	return t.Logs.Lines
}

// CleanLogs makes lines fit for a finding: few, short and printable.
func CleanLogs(lines []string) (clean []string) {
	for _, line := range lines[max(len(lines)-model.MaxLogLines, 0):] {
		clean = append(clean, model.Clip(model.Printable(line), maxLogLine))
	}
	return clean
}

// LogRequest returns the request for the logs of one of [Engine.Conclude]'s findings, if a container is behind it.
func (e *Engine) LogRequest(f model.Finding) (model.LogRequest, bool) {
	request, ok := e.concluded[f.ID]
	return request, ok && request.Container != ""
}
