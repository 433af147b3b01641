package translate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// snapshot is what is known only when the objects come from saved files.
type snapshot struct {
	model.SnapshotOptions
	// listEntries are the resources that came as `az resource list` prints them, by key.
	listEntries map[string]ID
	// whole holds the keys of those that came with their state.
	whole map[string]bool
	notes []string
}

// doubter is a type whose fault may rest on objects that saved files lack.
type doubter interface {
	// doubt sets Unknown and Save if it does.
	doubt(n *node, r *model.Resource)
}

// dependent is a type that is saved only to judge its parent.
type dependent interface {
	// withoutParent is the gap in files that lack the parent.
	withoutParent(parent ID) model.Gap
}

// StartSnapshot says that the objects to come are from saved files.
func (t *Translator) StartSnapshot(options model.SnapshotOptions) {
	t.snapshot = &snapshot{SnapshotOptions: options, listEntries: map[string]ID{}, whole: map[string]bool{}}
}

// FinishSnapshot returns the resources, and a gap for each that the files only mention.
func (t *Translator) FinishSnapshot() model.SnapshotResult {
	result := model.SnapshotResult{Observation: t.Flush()}
	result.Notes = slices.Sorted(slices.Values(t.snapshot.notes))
	for _, key := range slices.Sorted(maps.Keys(t.snapshot.listEntries)) {
		if id := t.snapshot.listEntries[key]; !t.snapshot.whole[key] {
			result.Gaps = append(result.Gaps, model.Gap{
				Resources: []string{id.String()},
				Why:       "only the name is given, as `az resource list` prints it",
				Save:      model.Command("az", "resource", "show", "--ids", "ID", "-o", "json"),
			})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.trees)) {
		// The first by key, so that the id's letter case is the same each time.
		for _, n := range t.trees[key].nodes {
			if d, ok := n.body.Properties.(dependent); ok && n.parent() == nil {
				result.Gaps = append(result.Gaps, d.withoutParent(n.ID.parent()))
				break
			}
		}
	}
	return result
}

// admit reports whether an object has a state to judge, and notes it either way.
func (s *snapshot) admit(o *Object, data json.RawMessage) bool {
	if !o.kind.Inherited() && isListEntry(data) {
		if !o.kind.sampled || o.ruling != nil || Suspect(o.body.Properties.provisioning()) {
			s.listEntries[o.ID.Key()] = o.ID
		}
		return false
	}
	s.whole[o.ID.Key()] = true
	return true
}

// isListEntry reports whether a body has only the fields that every resource has.
func isListEntry(data json.RawMessage) bool {
	common := strings.Fields(`id name type kind location extendedLocation tags sku plan identity zones etag systemData
		managedBy resourceGroup subscriptionId tenantId createdTime changedTime provisioningState`)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // Decode has read it.
	for name, value := range fields {
		if !is(name, common...) && string(value) != "null" {
			return false
		}
	}
	return true
}

// azSave builds a command that prints objects of n's resource group.
func (n *node) azSave(command string, arguments ...string) string {
	return n.azCommand(command, arguments...).With("-o", "json").String()
}

// noteUnjudged says that the files hold none of some children, of which there may be none.
func (n *node) noteUnjudged(children, save string) {
	s := n.translator.snapshot
	s.notes = append(s.notes, "the snapshot has no "+children+" of "+n.ID.displayName()+", so they are not judged; save them with: "+save)
}
