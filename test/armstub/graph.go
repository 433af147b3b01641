package armstub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	graphPath = "/providers/microsoft.resourcegraph/resources"
	// A caller has graphQuota queries in each graphWindow.
	graphQuota  = 15
	graphWindow = 5 * time.Second
)

// Change is an entry in Resource Graph's history.
type Change struct {
	Time                           time.Time
	Resource, Actor, CorrelationID string
	// Values holds the old and the new value by property path.
	Values map[string][2]string
}

// AddChanges adds to the table resourcechanges.
func (s *Server) AddChanges(changes ...Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, changes...)
}

// JSON is the change's row.
func (c Change) JSON() json.RawMessage {
	values := object{}
	for path, v := range c.Values {
		values[path] = object{"previousValue": v[0], "newValue": v[1], "isTruncated": "false"}
	}
	return object{"id": c.Resource + "/providers/Microsoft.Resources/changes/" + c.CorrelationID, "properties": object{
		"targetResourceId": c.Resource, "changeType": "Update", "changes": values,
		"changeAttributes": object{
			"timestamp": c.Time.UTC(), "correlationId": c.CorrelationID, "changedBy": c.Actor, "operation": typeOf(c.Resource) + "/write",
		},
	}}.json()
}

type graphRequest struct {
	Subscriptions []string
	Query         string
	Options       struct {
		Top   int    `json:"$top"`
		Token string `json:"$skipToken"`
	}
}

// serveGraph does not run the query language. It knows two tables, and the one filter that each is asked with.
func (s *Server) serveGraph(w http.ResponseWriter, r *http.Request) {
	var request graphRequest
	err := json.NewDecoder(r.Body).Decode(&request)
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case s.audiences[token] != s.URL:
		writeError(w, graphPath, http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is missing or is for another audience.")
	case s.injectFault(w, graphPath, ""), s.overLimit(w, graphPath, ""), s.overQuota(w):
	case err != nil || r.Method != http.MethodPost || r.URL.Query().Get("api-version") == "" ||
		len(request.Subscriptions) == 0 || len(request.Subscriptions) > 300 || request.Options.Top > 1000:
		writeError(w, graphPath, http.StatusBadRequest, "BadRequest", "The request is malformed, or asks for too much.")
	default:
		if rows, known := s.rows(request); known {
			s.writeRows(w, request, rows)
		} else {
			writeError(w, graphPath, http.StatusBadRequest, "InvalidQuery", "The stand-in does not know this query.")
		}
	}
}

func (s *Server) overQuota(w http.ResponseWriter) bool {
	if time.Now().After(s.quotaResets) {
		s.quotaResets, s.quotaLeft = time.Now().Add(graphWindow), graphQuota
	}
	s.quotaLeft--
	w.Header().Set("x-ms-user-quota-remaining", strconv.Itoa(max(s.quotaLeft, 0)))
	w.Header().Set("x-ms-user-quota-resets-after", fmt.Sprintf("00:00:%02d", time.Until(s.quotaResets)/time.Second+1))
	if s.quotaLeft < 0 {
		s.t.Error("armstub: Resource Graph was queried after it had said that the quota was spent")
		writeError(w, graphPath, http.StatusTooManyRequests, "RateLimiting", "The quota is spent.")
	}
	return s.quotaLeft < 0
}

func (s *Server) rows(request graphRequest) (rows []json.RawMessage, known bool) {
	if strings.HasPrefix(request.Query, "resources |") && strings.Contains(request.Query, "!~ 'Succeeded'") {
		for _, subscription := range request.Subscriptions {
			for _, key := range s.listings["/subscriptions/"+subscription+"/resources"] {
				if e := s.entries[key]; e.state != "" && e.state != "Succeeded" && s.resources[key] != nil {
					rows = append(rows, object{"id": e.id, "state": e.state}.json())
				}
			}
		}
		return rows, true
	}
	match := regexp.MustCompile(`^resourcechanges \|.* > datetime\((.+?)\)`).FindStringSubmatch(request.Query)
	if match == nil {
		return nil, false
	}
	since, err := time.Parse(time.RFC3339, match[1])
	for _, change := range slices.Backward(s.history) {
		if change.Time.After(since) && slices.Contains(request.Subscriptions, strings.Split(change.Resource, "/")[2]) {
			rows = append(rows, change.JSON())
		}
	}
	return rows, err == nil
}

// writeRows gives a token for the next page only if the query projects the id, as Azure does.
func (s *Server) writeRows(w http.ResponseWriter, request graphRequest, rows []json.RawMessage) {
	from, _ := strconv.Atoi(request.Options.Token)
	from = min(max(from, 0), len(rows))
	to := min(from+cmp.Or(request.Options.Top, 100), len(rows))
	page := object{"totalRecords": len(rows), "count": to - from, "data": append([]json.RawMessage{}, rows[from:to]...), "resultTruncated": "false"}
	if to < len(rows) && strings.Contains(request.Query, "project id") {
		page["$skipToken"] = strconv.Itoa(to)
	} else if to < len(rows) {
		page["resultTruncated"] = "true"
	}
	writeJSON(w, http.StatusOK, page.json())
}
