package activitylog

import (
	"bytes"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
)

const (
	maxID   = 2048
	maxName = 256
)

var (
	errUnknownShape = errors.New("not an activity-log record")
	errTimeline     = errors.New("this is a timeline, which `watcherd replay` reads")
	errNoOperation  = errors.New("no operation name")
	errNoResource   = errors.New("no resource id")
	errTooLong      = errors.New("the resource id or operation name is too long")
	errNoStatus     = errors.New("the status is missing or unknown")
	errNoTime       = errors.New("the time is missing or in an unknown format")
)

// record checks the entry. One that is well formed but no change gives false and no error.
func (e *entry) record() (record Record, isChange bool, err error) {
	if !administrative(e.category) || !administrative(e.eventCategory) {
		return Record{}, false, nil
	}
	operation := first(e.operationValue, e.operation)
	switch {
	case operation != nil:
	case string(e.source) == "azure-activity":
		return Record{}, false, errTimeline
	case e.category != nil || e.eventCategory != nil:
		return Record{}, false, errNoOperation
	case e.time != nil: // a metric, or another kind of event
		return Record{}, false, nil
	default:
		return Record{}, false, errUnknownShape
	}
	if record.Operation = lowerCase(operation); !e.titled && !changes(record.Operation) {
		return Record{}, false, nil
	}

	resource := first(e.resource, e.entity, e.scope, e.subject)
	record.Time = parseTime(first(e.time, e.submitted))
	record.Status = e.reported()
	switch {
	case resource == nil:
		return Record{}, false, errNoResource
	case len(resource) > maxID || len(operation) > maxID:
		return Record{}, false, errTooLong
	case record.Status == "":
		return Record{}, false, errNoStatus
	case record.Time.IsZero():
		return Record{}, false, errNoTime
	}
	record.ResourceID = lowerCase(resource)
	record.Actor = oneLine(string(e.actor()), maxName)
	record.CorrelationID = oneLine(string(e.correlation), maxName)
	record.RequestBody = document(e.requestBody)
	if record.Status == model.Failed || record.Status == model.Canceled {
		record.Error = e.cause()
	}
	return record, true, nil
}

// administrative reports whether a category can hold changes. Older exports
// put the verb there, and some shapes have none.
func administrative(category []byte) bool {
	var f folded
	switch string(f.lower(bytes.TrimSpace(category))) {
	case "administrative", "write", "delete", "action":
		return true
	}
	return len(category) == 0
}

// changes judges by the operation alone, for records that have no category.
func changes(operation string) bool {
	if strings.HasSuffix(operation, "/write") || strings.HasSuffix(operation, "/delete") {
		return true
	}
	for _, notice := range [...]string{
		"microsoft.authorization/policies/",
		"microsoft.resourcehealth/healthevent/",
		"microsoft.servicehealth/",
		"microsoft.advisor/recommendations/available/",
		"microsoft.security/locations/alerts/activate/",
		"microsoft.insights/autoscalesettings/scale",
		"microsoft.insights/activitylogalerts/activated/",
		"microsoft.insights/alertrules/activated/",
		"microsoft.insights/alertrules/resolved/",
	} {
		if strings.HasPrefix(operation, notice) {
			return false
		}
	}
	return strings.HasSuffix(operation, "/action")
}

func (e *entry) reported() model.Status {
	if status := parseStatus(e.status); status != "" {
		return status
	}
	if status := parseStatus(e.signature); status != "" {
		return status
	}
	// Event Grid's types end in the outcome: Microsoft.Resources.ResourceWriteSuccess.
	if i := bytes.LastIndexAny(e.eventType, "SFC"); i >= 0 {
		return parseStatus(e.eventType[i:])
	}
	return ""
}

func parseStatus(status []byte) model.Status {
	status, _, _ = bytes.Cut(bytes.TrimSpace(status), []byte("."))
	var f folded
	switch string(f.lower(status)) {
	case "start", "started":
		return model.Started
	case "accept", "accepted", "in progress", "inprogress":
		return model.Accepted
	case "success", "succeeded":
		return model.Succeeded
	case "failure", "failed":
		return model.Failed
	case "cancel", "canceled", "cancelled":
		return model.Canceled
	}
	return ""
}

// actor prefers the application id to a caller that is no user name, because
// that caller is an object id, which the Event Hubs shape of the record lacks.
func (e *entry) actor() []byte {
	var user []byte
	if bytes.IndexByte(e.caller, '@') >= 0 {
		user = e.caller
	}
	return first(e.upn, e.email, e.name, user, e.application, e.service, e.caller)
}

// parseTime returns the zero time for a format that it does not know. A time with no zone is in UTC.
func parseTime(value []byte) time.Time {
	var t time.Time
	if t.UnmarshalText(value) == nil {
		return t.UTC()
	}
	for _, layout := range [...]string{
		"2006-01-02T15:04:05",
		"2006-01-02 15:04:05Z07:00",
		"2006-01-02 15:04:05",
		"2006-01-02 15:04:05 -0700 MST",
		"1/2/2006 3:04:05 PM",
		"1/2/2006 3:04:05 PM Z07:00",
		"1/2/2006, 3:04:05 PM",
		"1/2/2006 15:04:05",
	} {
		if t, err := time.Parse(layout, string(value)); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// lowerCase allocates once for plain ASCII, which nearly every id is.
func lowerCase(value []byte) string {
	lower := append(make([]byte, 0, 256), value...)
	for i, c := range lower {
		switch {
		case 'A' <= c && c <= 'Z':
			lower[i] += 'a' - 'A'
		case c < ' ' || c >= utf8.RuneSelf-1:
			return model.Printable(strings.ToLower(string(value)))
		}
	}
	return string(lower)
}

func oneLine(value string, limit int) string {
	return model.Clip(strings.TrimSpace(model.Printable(value)), limit)
}
