package translate

import "github.com/watcherd/watcherd/model"

// overruled kinds are written in Go, and the user has a rule for them. Their own
// records stay, for the kinds that read them, and the rule's verdict is kept beside those.
func (k *Kind) overruled() bool { return k.userRule != nil && !k.generic && k.judge != nil }

func userVerdictOf(at ref) ref { return ref{"rule for " + at.kind, at.namespace, at.name} }

func (t *Translator) overrule(at ref, c *custom) {
	t.tellOfError(at, c)
	if t.store.set(userVerdictOf(at), c) {
		t.store.dirty[at] = true
	}
}

// overruled puts the user's verdict in place of the one in a resource, which may be nil.
func (v *view) overruled(at ref, r *model.Resource) *model.Resource {
	c, ok := get[*custom](v, userVerdictOf(at))
	if !ok {
		return r
	}
	ruled := c.resource(v, at)
	if r != nil {
		ruled.Release, ruled.Aliases, ruled.Explains = r.Release, r.Aliases, r.Explains
		ruled.Source, ruled.Template, ruled.Images = r.Source, r.Template, r.Images
		ruled.DependsOn = append(ruled.DependsOn, r.DependsOn...)
	}
	return ruled
}

// tellOfError reports an error of a user's rule, for the first object that it happens on.
func (t *Translator) tellOfError(at ref, c *custom) {
	if c.verdict != nil && c.verdict.err != nil && t.user.FirstTime(c.verdict.err) {
		t.rejects = append(t.rejects, model.Reject{Where: t.options.id(at), Reason: c.verdict.err.Error()})
	}
}
