package armstub

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// UnreleasedVersion is the newest api-version that each provider names. No region has it yet.
const UnreleasedVersion = "2031-01-01"

const deploymentsPath = "/providers/microsoft.resources/deployments"

// Any is a resource of any type. A child's Name is its parent's and its own: "server/database".
type Any struct {
	Meta
	Type       string
	Properties map[string]any
}

// ID implements [Resource].
func (a Any) ID() string {
	types, id := strings.Split(a.Type, "/"), a.groupID()+"/providers/"
	id += types[0]
	for i, name := range strings.Split(a.Name, "/") {
		id += "/" + types[i+1] + "/" + name
	}
	return id
}

// JSON implements [Resource].
func (a Any) JSON() json.RawMessage {
	properties := object{}
	maps.Copy(properties, a.Properties)
	return a.body(a.ID(), properties).json()
}

// Deployment is a run of a template. It has a secret parameter and output, both [EnvValue].
type Deployment struct {
	Meta
	Time time.Time
	// RollsBackTo arms it, and Rollback is the state of that deployment once it has begun.
	RollsBackTo, Rollback string
}

// ID implements [Resource].
func (d Deployment) ID() string { return d.id("Microsoft.Resources/deployments") }

// JSON implements [Resource].
func (d Deployment) JSON() json.RawMessage {
	secret := object{"password": object{"type": "String", "value": EnvValue}}
	properties := object{
		"timestamp": d.Time.UTC().Format(time.RFC3339Nano), "correlationId": d.Name + d.Time.String(), "templateHash": "of " + d.Name,
		"mode": "Incremental", "parameters": secret, "outputs": secret,
	}
	if d.RollsBackTo != "" {
		onError := object{"type": "LastSuccessful", "deploymentName": d.RollsBackTo}
		if properties["onErrorDeployment"] = onError; d.Rollback != "" {
			onError["provisioningState"] = d.Rollback
		}
	}
	if d.State == "Failed" {
		properties["error"] = object{"code": "DeploymentFailed", "message": "At least one resource deployment operation failed.", "details": []object{
			{"code": "Conflict", "message": `{"error": {"code": "QuotaExceeded", "message": "There are too few cores."}}`},
		}}
	}
	return child(d.ID(), d.State, properties).json()
}

func newestFirst(deployments []json.RawMessage) []json.RawMessage {
	at := func(body json.RawMessage) time.Time {
		var d struct{ Properties struct{ Timestamp time.Time } }
		_ = json.Unmarshal(body, &d) // One without a time goes last.
		return d.Properties.Timestamp
	}
	return slices.SortedStableFunc(slices.Values(deployments), func(a, b json.RawMessage) int { return at(b).Compare(at(a)) })
}

// entry is a resource's line in the listing of all, without and with what $expand adds.
type entry struct {
	id, state       string
	plain, expanded json.RawMessage
}

// track lists what ARM does: all that has a location, other than resource groups.
func (s *Server) track(r Resource, key string) {
	var body struct {
		Location   string
		Properties struct{ ProvisioningState string }
	}
	segments := strings.Split(key, "/")
	if json.Unmarshal(s.resources[key], &body) != nil || body.Location == "" || len(segments) < 9 {
		return
	}
	line := object{"id": r.ID(), "name": nameOf(r.ID()), "type": typeOf(r.ID()), "location": body.Location}
	e := entry{id: r.ID(), state: body.Properties.ProvisioningState, plain: line.json()}
	line["provisioningState"] = cmp.Or(e.state, "Succeeded")
	line["changedTime"] = time.Now().UTC()
	if a, ok := r.(interface{ changedAt() time.Time }); ok && !a.changedAt().IsZero() {
		line["changedTime"] = a.changedAt().UTC()
	}
	e.expanded = line.json()
	s.entries[key] = e
	s.addTo("/subscriptions/"+segments[2]+"/resources", key)
	s.addTo("/subscriptions/"+segments[2]+"/providers/"+segments[6], strings.Join(strings.Split(typeOf(r.ID()), "/")[1:], "/"))
}

// Export gives a subscription a diagnostic setting that sends its activity log to the namespace at a host.
func (s *Server) Export(subscription, host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	namespace, _, _ := strings.Cut(host, ".")
	s.exports[subscription] = append(s.exports[subscription], object{"properties": object{
		"eventHubAuthorizationRuleId": Meta{Group: "logs", Name: namespace}.id("Microsoft.EventHub/namespaces") + "/authorizationRules/monitor",
		"logs":                        []object{{"category": "Security", "enabled": false}, {"category": "Administrative", "enabled": true}},
	}}.json())
}

// SetState sets a subscription's state. The default is Enabled.
func (s *Server) SetState(subscription, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states[subscription] = state
}

// serveSubscription serves what ARM itself knows: the subscription, its providers and the listing of all its resources.
func (s *Server) serveSubscription(w http.ResponseWriter, r *http.Request, path, subscription string) bool {
	switch rest := strings.TrimPrefix(path, "/subscriptions/"+subscription); {
	case rest == "":
		writeJSON(w, http.StatusOK, object{"id": path, "subscriptionId": subscription, "state": cmp.Or(s.states[subscription], "Enabled")}.json())
	case rest == "/resources":
		var items []json.RawMessage
		expand := strings.Contains(r.URL.Query().Get("$expand"), "provisioningState")
		for _, key := range s.listings[path] {
			switch {
			case s.resources[key] == nil || s.unlisted[key]:
			case expand:
				items = append(items, s.entries[key].expanded)
			default:
				items = append(items, s.entries[key].plain)
			}
		}
		s.writePage(w, r, items)
	case rest == "/providers/microsoft.insights/diagnosticsettings":
		s.writePage(w, r, s.exports[subscription])
	case strings.HasPrefix(rest, "/providers/") && strings.Count(rest, "/") == 2:
		writeJSON(w, http.StatusOK, object{"namespace": nameOf(rest), "resourceTypes": each(s.listings[path], func(name string) object {
			return object{"resourceType": name, "apiVersions": []string{"2031-06-01-preview", UnreleasedVersion, "2024-05-01", "2019-01-01"}}
		})}.json())
	default:
		return false
	}
	return true
}
