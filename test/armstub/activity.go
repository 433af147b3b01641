package armstub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const activityPath = "/providers/microsoft.insights/eventtypes/management/values"

// Activity is one record of the activity log.
type Activity struct {
	// Time is when it happened. The default is now.
	Time time.Time
	// Resource is the id that was written.
	Resource string
	// Verb is what follows the type in the operation's name: "write" (the default), "delete" or "stop/action".
	Verb string
	// Status is "Started", "Accepted", "Succeeded" (the default) or "Failed".
	Status string
	// Actor is a user if it holds an @, and otherwise an application's id.
	Actor         string
	CorrelationID string
	// RequestBody is on the Started record, if on any. A resource's JSON will do.
	RequestBody json.RawMessage
	// ErrorCode and ErrorMessage are for a Failed record.
	ErrorCode, ErrorMessage string
}

// Records returns an operation's Started record, with the body, and its final one a second later.
func (a Activity) Records() []Activity {
	started, ended := a.withDefaults(), a.withDefaults()
	started.Status, started.ErrorCode = "Started", ""
	ended.Time, ended.RequestBody = started.Time.Add(time.Second), nil
	return []Activity{started, ended}
}

func (a Activity) withDefaults() Activity {
	if a.Time.IsZero() {
		a.Time = time.Now()
	}
	a.Verb, a.Status = cmp.Or(a.Verb, "write"), cmp.Or(a.Status, "Succeeded")
	return a
}

func (a Activity) operation() string {
	if !strings.Contains(strings.ToLower(a.Resource), "/providers/") {
		return "Microsoft.Resources/subscriptions/resourceGroups/" + a.Verb
	}
	return typeOf(a.Resource) + "/" + a.Verb
}

func (a Activity) claims() object {
	if strings.Contains(a.Actor, "@") {
		return object{"appid": ClientID, "idtyp": "user", "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn": a.Actor}
	}
	return object{"appid": a.Actor, "idtyp": "app"}
}

func (a Activity) properties() object {
	properties := object{"eventCategory": "Administrative", "entity": a.Resource}
	if a.RequestBody != nil {
		properties["requestbody"] = string(a.RequestBody)
	}
	if a.ErrorCode != "" {
		properties["statusMessage"] = string(object{"status": "Failed", "error": object{"code": a.ErrorCode, "message": a.ErrorMessage}}.json())
	}
	return properties
}

// REST returns the record as the activity log's API does.
func (a Activity) REST() json.RawMessage {
	a = a.withDefaults()
	localized := func(text string) object { return object{"value": text, "localizedValue": text} }
	return object{
		"eventTimestamp": a.Time.UTC(), "resourceId": a.Resource, "operationName": localized(a.operation()),
		"category": localized("Administrative"), "status": localized(a.Status), "level": "Informational",
		"caller": a.Actor, "claims": a.claims(), "correlationId": a.CorrelationID, "properties": a.properties(),
	}.json()
}

// HubMessage returns the records as a diagnostic setting sends them to an event hub.
func HubMessage(activities ...Activity) json.RawMessage {
	results := map[string]string{"Started": "Start", "Accepted": "Accept", "Succeeded": "Success", "Failed": "Failure"}
	return object{"records": each(activities, func(a Activity) object {
		a = a.withDefaults()
		return object{
			"time": a.Time.UTC(), "resourceId": strings.ToUpper(a.Resource), "operationName": strings.ToUpper(a.operation()),
			"category": "Administrative", "resultType": results[a.Status], "resultSignature": a.Status + ".", "level": "Information",
			"identity": object{"claims": a.claims()}, "correlationId": a.CorrelationID, "properties": a.properties(),
		}
	})}.json()
}

// AddActivity adds records to the log that the API serves.
func (s *Server) AddActivity(activities ...Activity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range activities {
		s.activities = append(s.activities, a.withDefaults())
	}
	slices.SortStableFunc(s.activities, func(a, b Activity) int { return b.Time.Compare(a.Time) })
}

func (s *Server) serveActivity(w http.ResponseWriter, r *http.Request, subscription string) {
	start, end, bounded := strings.Cut(r.URL.Query().Get("$filter"), " and ")
	from, err := time.Parse("eventTimestamp ge '"+time.RFC3339+"'", start)
	to := time.Now()
	if bounded && err == nil {
		to, err = time.Parse("eventTimestamp le '"+time.RFC3339+"'", end)
	}
	if err != nil || time.Since(from) > 90*24*time.Hour {
		writeError(w, activityPath, http.StatusBadRequest, "BadRequest", "The filter must start the range within the last 90 days.")
		return
	}
	var events []json.RawMessage
	for _, a := range s.activities {
		if !a.Time.Before(from) && !a.Time.After(to) && strings.HasPrefix(strings.ToLower(a.Resource), "/subscriptions/"+subscription+"/") {
			events = append(events, a.REST())
		}
	}
	s.writePage(w, r, events)
}
