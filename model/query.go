package model

import (
	"errors"
	"strings"
	"time"
)

var (
	// ErrNotFound says that nothing has the id asked for.
	ErrNotFound = errors.New("not found")
	// ErrInvalid says that a silence or acknowledgement cannot be taken as it is. The rest of the error says why.
	ErrInvalid = errors.New("invalid request")
	// ErrBadCursor says that a cursor is not one that a [Page] gave.
	ErrBadCursor = errors.New("the cursor is not one that an earlier page gave")
)

// The sizes of a [Page].
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Query selects findings. A filter that is left out matches all.
type Query struct {
	// States keeps the findings in any of them.
	States   []State
	Detector string
	Severity Severity
	// Resource is a prefix of the resource's id. Case is ignored, as in Actor and Text.
	Resource string
	// Namespace is a Kubernetes namespace, in any cluster.
	Namespace string
	Actor     string
	// Since keeps the findings that began at or after it.
	Since time.Time
	// Text keeps the findings whose [Finding.SearchText] has each of its words, whole or as part of a longer one.
	Text string
	// Installation is the name of one that shares the database.
	Installation string
	// ByResolution keeps only resolved findings, and puts the last to resolve first.
	ByResolution bool
	// Limit is DefaultLimit if left out, and at most MaxLimit.
	Limit int
	// Cursor is the NextCursor of the page before.
	Cursor string
}

// SearchWords splits a [Query.Text]. Past the tenth, the words are not looked for.
func SearchWords(text string) []string {
	words := strings.Fields(strings.ToLower(text))
	return words[:min(len(words), 10)]
}

// SearchText is what a [Query.Text] is looked for in, in lower case.
func (f Finding) SearchText() string {
	fields := []string{f.Summary, f.Cause.Code, f.Cause.Message, f.Fix, f.Resource, f.Detector, f.ID}
	if c := f.Change; c != nil {
		fields = append(fields, c.Actor, c.TriggeredBy)
	}
	return strings.ToLower(strings.Join(fields, "\n"))
}

// Page is part of the answer to a [Query], newest first.
type Page struct {
	Items []Finding `json:"items"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// FindingDetail is a finding with its past and its effects.
type FindingDetail struct {
	Finding
	// History holds the latest MaxLimit transitions, oldest first.
	History []Transition `json:"history"`
	// Causes holds up to MaxLimit findings that this one causes.
	Causes []Finding `json:"causes"`
	// Acknowledgements are those made on the finding, oldest first, lapsed ones too.
	Acknowledgements []Acknowledgement `json:"acknowledgements,omitempty"`
}

// StoredReject is a [Reject] with the time that it was first seen.
type StoredReject struct {
	Reject
	Time time.Time `json:"time"`
}

// HistoryEntry is a transition with its place among all others.
type HistoryEntry struct {
	Position int64
	Transition
}

// FiredCount is how many findings fired in one step of time.
type FiredCount struct {
	Start    time.Time `json:"start"`
	Critical int       `json:"critical"`
	Warning  int       `json:"warning"`
	Info     int       `json:"info"`
}
