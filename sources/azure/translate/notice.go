package translate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// mostFields bounds the diff of one change.
const mostFields = 20

// Notice is an entry in Resource Graph's history. It says who changed what, but not what was asked or how it ended.
type Notice struct {
	Activity
	row historyRow
}

type historyRow struct {
	Properties struct {
		Target     string `json:"targetResourceId"`
		Attributes struct {
			Time          time.Time `json:"timestamp"`
			CorrelationID string    `json:"correlationId,omitempty"`
			By            string    `json:"changedBy"`
			Operation     string    `json:"operation,omitempty"`
		} `json:"changeAttributes"`
		Changes map[string]valueChange `json:"changes,omitempty"`
	} `json:"properties"`
}

type valueChange struct {
	From string `json:"previousValue,omitempty"`
	To   string `json:"newValue,omitempty"`
}

// ReadNotice reads a row of the table resourcechanges. It reports false for
// anything else, for a change that names no caller, and for one of tags alone.
func ReadNotice(data []byte) (Notice, bool) {
	var n Notice
	_ = json.Unmarshal(data, &n.row) // A value of another shape is left empty.
	p := &n.row.Properties
	id, ok := ParseID(p.Target)
	if !ok || p.Attributes.Time.IsZero() || is(p.Attributes.By, "", "System", "Unspecified") {
		return n, false
	}
	var diff model.Diff
	changes, tagged := map[string]valueChange{}, false
	for _, path := range slices.Sorted(maps.Keys(p.Changes)) {
		name := path[strings.LastIndexByte(path, '.')+1:]
		switch {
		case path == "tags" || strings.HasPrefix(path, "tags."):
			tagged = true
		case is(name, "provisioningState", "etag", "resourceGuid") || strings.HasPrefix(path, "systemData") || len(diff) == mostFields:
		default:
			var values valueChange
			// Any other value may be a secret.
			if strings.HasPrefix(path, "sku.") || is(path, "properties.kubernetesVersion", "properties.hardwareProfile.vmSize") {
				values = p.Changes[path]
			}
			changes[path] = values
			diff = append(diff, model.FieldChange{Field: quote(strings.TrimPrefix(path, "properties.")), From: quote(values.From), To: quote(values.To)})
		}
	}
	p.Changes = changes
	n.ID, n.Change = id, model.Change{
		Resource: id.Key(), Owner: id.Key(), Verb: model.Noticed, Operation: strings.ToLower(quote(p.Attributes.Operation)),
		Actor: quote(p.Attributes.By), CorrelationID: quote(p.Attributes.CorrelationID), Time: p.Attributes.Time,
	}
	if diff != nil {
		n.Change.Diff = &diff
	}
	return n, diff != nil || !tagged
}

// Redacted returns a row that gives the same change, and holds nothing else.
func (n Notice) Redacted() json.RawMessage {
	row, _ := json.Marshal(n.row) // It came from JSON.
	return row
}
