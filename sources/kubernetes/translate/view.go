package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// view is how a judge reads the records. It notes each topic that was read.
type view struct {
	Options
	store *store
	read  []key
	// labelMaps lets the resources of one flush share their labels and tags.
	labelMaps map[labelSet]map[string]string
}

// found is a record with the name of its object.
type found[R record] struct {
	ref
	is R
}

func (v *view) withheld(kind string) bool { return v.store.withheld[kind] }

// hidden reports whether a kind's old records must not be used: it is withheld, and changes often.
// Other withheld kinds keep their records, but a verdict that rests on them must call [view.doubt].
func (v *view) hidden(kind string) bool {
	return (kind == kindPod || kind == kindEndpointSlice) && v.withheld(kind)
}

// doubt makes a resource Unknown if its verdict rests on a kind that is withheld.
func (v *view) doubt(r *model.Resource, kind string) {
	if v.withheld(kind) {
		r.Unknown = cannotRead(kind)
	}
}

// note has the resource judged again when the topic changes.
func (v *view) note(t topic) key {
	k := v.store.key(t)
	v.read = append(v.read, k)
	return k
}

// get returns an object's record, if it has one of type R.
func get[R record](v *view, at ref) (R, bool) {
	r, ok := v.store.record(v.note(topic{indexSelf, at})).(R)
	if !ok || v.hidden(at.kind) {
		var none R
		return none, false
	}
	return r, true
}

func recordAt[R record](v *view, place row) (found[R], bool) {
	e := v.store.entries.rows[place]
	r, ok := e.record.(R)
	at := e.ref()
	return found[R]{at, r}, ok && !v.hidden(at.kind)
}

// populated reports whether a topic has any record.
func (v *view) populated(t topic) bool {
	k := v.store.key(t)
	v.read = append(v.read, presence(k))
	return len(v.store.members.rows(k)) > 0
}

// list returns a topic's records of type R, by name. It is for topics that stay small: see [summarize].
func list[R record](v *view, t topic) []found[R] {
	members := v.store.members.rows(v.note(t))
	records := make([]found[R], 0, len(members))
	for _, place := range members {
		if r, ok := recordAt[R](v, place); ok {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b found[R]) int { return compareRefs(a.ref, b.ref) })
	return records
}

// labelTopic returns the smallest of an index's topics for the labels of a selector.
// Whatever the selector matches is in every one of those topics, so reading one is enough.
func (v *view) labelTopic(index, namespace string, selector labelSet) topic {
	return slices.MinFunc(selector.topics(index, namespace), func(a, b topic) int {
		return cmp.Compare(v.store.size(a), v.store.size(b))
	})
}

// resource starts a resource with what every kind has in common.
func (v *view) resource(at ref, m meta) *model.Resource {
	place := labelSet(model.LabelCluster + "=" + v.Cluster + "\n" + model.LabelNamespace + "=" + at.namespace + "\n")
	r := &model.Resource{
		ID:        v.id(at),
		Kind:      at.kind,
		Name:      at.String(),
		Labels:    v.sharedMap(place),
		Inspect:   v.describe(at),
		Ignored:   m.ignored,
		Created:   m.created.time(),
		LastWrite: m.write.attribution(),
	}
	var inherited labelSet
	if ns, ok := get[*namespace](v, ref{kind: kindNamespace, name: at.namespace}); ok {
		r.Ignored, inherited = r.Ignored || ns.ignored, ns.tags
		if ns.deleting {
			r.Deliberate = "its namespace is being deleted"
		}
	}
	r.Tags, r.ObjectLabels = v.tags(m, inherited), v.sharedMap(m.labels)
	if m.deleting {
		r.Deliberate = beingDeleted.String()
	}
	return r
}

func (v *view) sharedMap(labels labelSet) map[string]string {
	if v.labelMaps[labels] == nil {
		v.labelMaps[labels] = labels.asMap()
	}
	return v.labelMaps[labels]
}

// unreadable is a resource that cannot be judged because a kind is withheld.
func (v *view) unreadable(at ref, kind string) *model.Resource {
	r := v.resource(at, meta{})
	r.Unknown = cannotRead(kind)
	return r
}

func cannotRead(kind string) string { return kind + " objects cannot be read" }

func (r ref) String() string {
	if r.namespace == "" {
		return r.name
	}
	return r.namespace + "/" + r.name
}

func (o Options) id(at ref) string {
	if at == clusterRef() {
		return "k8s://" + o.Cluster
	}
	return "k8s://" + o.Cluster + "/" + cmp.Or(at.namespace, "-") + "/" + strings.ToLower(at.kind) + "/" + at.name
}

// kubectl builds a command for the cluster, and for the namespace unless that is empty.
func (o Options) kubectl(namespace string, args ...string) string {
	return o.command("kubectl", "--context", namespace, args)
}

func (o Options) command(program, contextFlag, namespace string, args []string) string {
	words := []string{program}
	if o.Context != "" {
		words = append(words, contextFlag, o.Context)
	}
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return model.Command(append(words, args...)...)
}

func (o Options) edit(at ref) string {
	return o.kubectl(at.namespace, "edit", strings.ToLower(at.kind), at.name)
}

func (o Options) describe(at ref) string {
	return o.kubectl(at.namespace, "describe", strings.ToLower(at.kind), at.name)
}
