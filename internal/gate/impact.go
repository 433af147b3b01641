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
	"github.com/watcherd/watcherd/util/armid"
)

// clockSkew is how far a provider's clock may be behind this machine's.
const clockSkew = 2 * time.Minute

// impact works out which resources the command affected. Running a deploy again changes
// nothing, so it also goes by what the command says that it applied.
type impact struct {
	before  map[string]engine.Status
	started time.Time
	// ids are the ids and aliases in the command's output, and applied the "kind/name" that kubectl lists.
	ids, applied map[string]bool
	// workloads are the Deployments, StatefulSets and DaemonSets in applied. Each must be found.
	workloads []string
	// changed and affected only grow. All that changed is affected.
	changed, affected map[string]bool
}

var (
	armID       = regexp.MustCompile(`(?i)/subscriptions/[0-9a-f-]{36}/resourcegroups/[^/\s"']+/providers(?:/[\w.-]+){3,}`)
	kubectlLine = regexp.MustCompile(`(?m)^([a-z]+)(\.[a-z0-9.]+)?(/[a-z0-9.-]+) (?:created|configured|unchanged|serverside-applied|replaced|patched|scaled|restarted|resumed|rolled back|\w+ updated)\b(.*)`)
)

func newImpact(before []engine.Status, run Run, failedOn []string) impact {
	im := impact{
		before: map[string]engine.Status{}, started: run.StartedAt,
		ids: map[string]bool{}, applied: map[string]bool{}, changed: map[string]bool{}, affected: map[string]bool{},
	}
	for _, s := range before {
		im.before[s.Resource.ID] = s
	}
	for _, id := range slices.Concat(armID.FindAllString(run.Output, -1), failedOn) {
		im.ids[strings.ToLower(strings.TrimRight(id, "."))] = true
	}
	for _, match := range kubectlLine.FindAllStringSubmatch(run.Output, -1) {
		kind, group, name, rest := match[1], match[2], match[3], match[4]
		im.applied[kind+name] = true
		if group == ".apps" && slices.Contains([]string{"deployment", "statefulset", "daemonset"}, kind) && !strings.Contains(rest, "dry run") {
			im.workloads = append(im.workloads, kind+name)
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

// unreadWorkloads returns what kubectl applied to a cluster or namespace that is not read.
func (im impact) unreadWorkloads(statuses []engine.Status) []string {
	unread := map[string]bool{}
	for _, workload := range im.workloads {
		unread[workload] = true
	}
	for _, s := range statuses {
		delete(unread, kindAndName(s.Resource))
	}
	return slices.Sorted(maps.Keys(unread))
}

// update adds to changed and affected. Once open is false, only what the flags or the output name can be added.
func (im impact) update(statuses []engine.Status, selection Selection, open bool) {
	if im.before == nil {
		return
	}
	// touched holds the namespaces and resource groups in which something was written or deleted.
	touched := im.placesOfDeleted(statuses)
	located := map[string]bool{}
	releases := releases{}
	for _, s := range statuses {
		r, named := s.Resource, selection.names(s)
		if (open || named) && im.written(r) {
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
			(open && touched[placeOf(s)] || slices.ContainsFunc(r.DependsOn, func(id string) bool { return im.changed[id] }))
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
	case now.LastWrite == nil || now.LastWrite.Time.Before(im.started.Add(-clockSkew)):
		return false
	}
	return was.LastWrite == nil || now.LastWrite.Time.After(was.LastWrite.Time)
}

func (im impact) placesOfDeleted(statuses []engine.Status) map[string]bool {
	places := map[string]bool{}
	for id, was := range im.before {
		if _, present := slices.BinarySearchFunc(statuses, id, func(s engine.Status, id string) int { return cmp.Compare(s.Resource.ID, id) }); !present {
			places[placeOf(was)] = true
		}
	}
	return places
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
