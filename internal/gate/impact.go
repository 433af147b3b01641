package gate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
	"github.com/watcherd/watcherd/util/armid"
)

// ClockSkew is how far a provider's clock may be behind this machine's.
const ClockSkew = 2 * time.Minute

// impact works out which resources the command affected. Running a deploy again changes
// nothing, so it also goes by what the command says that it applied.
type impact struct {
	// objects are just what it applied, if the tool says. Otherwise all that was written meanwhile counts.
	objects []Object
	before  map[string]engine.Status
	started time.Time
	// ids are the ids and aliases in the command's output, and applied the "kind/name" that kubectl lists.
	ids, applied map[string]bool
	// workloads are those in applied. Each must be found.
	workloads []string
	// groups are the resource groups of [Run.IDs].
	groups map[string]bool
	// changed and affected only grow. All that changed is affected.
	changed, affected map[string]bool
}

var armID = regexp.MustCompile(`(?i)/subscriptions/[0-9a-f-]{36}/resourcegroups/[^/\s"']+/providers(?:/[\w.-]+){3,}`)

func newImpact(before []engine.Status, run Run, failedOn []string) impact {
	im := impact{
		before: map[string]engine.Status{}, started: run.StartedAt, groups: groupsOf(run.IDs),
		ids: map[string]bool{}, applied: map[string]bool{}, changed: map[string]bool{}, affected: map[string]bool{},
	}
	for _, s := range before {
		im.before[s.Resource.ID] = s
	}
	for _, id := range slices.Concat(armID.FindAllString(run.Output, -1), failedOn, run.IDs) {
		im.ids[strings.ToLower(strings.TrimRight(id, "."))] = true
	}
	catalog, workloadKinds := translate.Kinds(), WorkloadKinds()
	for _, line := range KubectlLines(run.Output) {
		if line.Bare || line.Deleted {
			continue
		}
		im.applied[line.key(catalog)] = true
		if line.Group == "apps" && slices.Contains(workloadKinds, line.Kind) && !line.DryRun {
			im.workloads = append(im.workloads, line.key(catalog))
		}
	}
	return im
}

// unseen returns the ids in the output that no read has had.
func (im impact) unseen() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(im.ids)), func(id string) bool { return im.affected[id] || im.before[id].Resource != nil })
}

// unreadSubscriptions returns those that the output names resources in, and that are not among the scopes.
func (im impact) unreadSubscriptions(scopes []string) []string {
	unread := map[string]bool{}
	for id := range im.ids {
		parts := armid.Split(id)
		if subscription := armid.Join(parts.Subscription(), "", ""); parts.Group() != "" && !slices.Contains(scopes, subscription) {
			unread[subscription] = true
		}
	}
	return slices.Sorted(maps.Keys(unread))
}

// unmatched returns what a script's kubectl applied and no resource stands for. A workload must be somewhere that is not read.
func (im impact) unmatched(statuses []engine.Status) (workloads, others []string) {
	if len(im.objects) > 0 {
		return nil, nil
	}
	left := maps.Clone(im.applied)
	for _, s := range statuses {
		delete(left, kindAndName(s.Resource))
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if slices.Contains(im.workloads, name) {
			workloads = append(workloads, name)
		} else {
			others = append(others, name)
		}
	}
	return workloads, others
}

// update adds to changed and affected. Once open is false, only what the flags or the output name can be added.
func (im impact) update(statuses []engine.Status, selection Selection, open bool) {
	if im.before == nil {
		return
	}
	if len(im.objects) > 0 {
		im.updateOwn(statuses, open)
		return
	}
	// touched holds the namespaces and resource groups in which something was written or deleted.
	touched := im.placesOfDeleted(statuses)
	located := map[string]bool{}
	releases := releases{}
	for _, s := range statuses {
		r, named := s.Resource, selection.names(s)
		anothers := im.anothers(r.ID) && (!named || selection.Inferred)
		if (open || named) && !anothers && im.written(r) {
			im.changed[r.ID] = true
		}
		if im.changed[r.ID] {
			touched[placeOf(s)] = true
			if r.ReleaseRecord {
				releases.add(s)
			}
		}
		located[kindAndName(r)] = located[kindAndName(r)] || named || im.changed[r.ID]
	}
	for _, s := range statuses {
		r := s.Resource
		// kubectl does not print the namespace. If nothing selected has the name, it may be any that has.
		applied := im.applied[kindAndName(r)] && (selection.names(s) || !located[kindAndName(r)])
		newlyFaulty := s.Standing == engine.Faulty && im.before[r.ID].Standing != engine.Faulty &&
			(open && touched[placeOf(s)] && !im.anothers(r.ID) || slices.ContainsFunc(r.DependsOn, func(id string) bool { return im.changed[id] }))
		if im.changed[r.ID] || im.changed[r.Parent] || im.mentions(r) || applied || releases.include(s) || newlyFaulty {
			im.affected[r.ID] = true
		}
	}
}

func (im impact) mentions(r *model.Resource) bool {
	return im.ids[r.ID] || im.ids[r.Parent] || slices.ContainsFunc(r.Aliases, func(alias string) bool { return im.ids[alias] })
}

// written reports whether the resource was created or written since the command began.
// Pods that come and go, autoscaling and a changing status do not count.
func (im impact) written(now *model.Resource) bool {
	was := im.before[now.ID].Resource
	switch {
	case was == nil, !now.Created.Equal(was.Created):
		return true
	case now.Rollout != nil && was.Rollout != nil && now.Rollout.Wanted.ID != was.Rollout.Wanted.ID:
		return true
	case now.Parts != nil && was.Parts != nil && (now.Parts.Settling && !was.Parts.Settling || !slices.Equal(now.Parts.Items, was.Parts.Items)):
		return true
	case now.LastWrite == nil || now.LastWrite.Time.Before(im.started.Add(-ClockSkew)):
		return false
	}
	return was.LastWrite == nil || now.LastWrite.Time.After(was.LastWrite.Time)
}

func (im impact) placesOfDeleted(statuses []engine.Status) map[string]bool {
	places := map[string]bool{}
	for id, was := range im.before {
		if !present(statuses, id) {
			places[placeOf(was)] = true
		}
	}
	return places
}

func present(statuses []engine.Status, id string) bool {
	_, found := slices.BinarySearchFunc(statuses, id, func(s engine.Status, id string) int { return cmp.Compare(s.Resource.ID, id) })
	return found
}

func placeOf(s engine.Status) string {
	return s.Scope + " " + s.Resource.Labels[model.LabelNamespace] + s.Resource.Labels[model.LabelResourceGroup]
}

func kindAndName(r *model.Resource) string { return strings.ToLower(r.Kind) + "/" + bareName(r) }

func bareName(r *model.Resource) string { return r.ID[strings.LastIndexByte(r.ID, '/')+1:] }

// Helm sets the first label on all that it installs. The second is only a convention of charts.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	instanceLabel  = "app.kubernetes.io/instance"
)

func managedByHelm(r *model.Resource) bool { return r.Tags[managedByLabel] == "Helm" }

// releases is a set of Helm releases. Each is also there with an empty name, for resources that lack the instance label.
type releases map[release]bool

type release struct{ place, name string }

func (rs releases) add(s engine.Status) {
	rs[release{placeOf(s), bareName(s.Resource)}], rs[release{place: placeOf(s)}] = true, true
}

// include reports whether one of them installed the resource.
func (rs releases) include(s engine.Status) bool {
	return managedByHelm(s.Resource) && rs[release{placeOf(s), s.Resource.Tags[instanceLabel]}]
}
