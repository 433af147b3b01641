package kubernetes

import (
	"errors"
	"maps"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// kinds divides the catalog's kinds that are to be read, and returns the keys of those that are skipped.
func (o Options) kinds() (builtIn, custom []kind, skipped []string) {
	for _, k := range watchedKinds(o.Helm || o.Secrets) {
		if k.Helm && o.Secrets {
			k = k.widened(o.Helm)
		}
		switch {
		case o.skips(k):
			skipped = append(skipped, k.Key())
		case k.Custom:
			custom = append(custom, k)
		default:
			builtIn = append(builtIn, k)
		}
	}
	return builtIn, custom, skipped
}

func (o Options) skips(k kind) bool {
	inGroups := len(o.Groups) == 0 || slices.ContainsFunc(o.Groups, func(group string) bool { return model.Glob(group, k.Group()) })
	return k.Custom && !inGroups || !k.Helm && slices.ContainsFunc(o.Skip, k.Called)
}

// checkSkip takes any name on trust, since its kind may be installed later.
func (o Options) checkSkip() error {
	if builtIn, custom, _ := o.kinds(); len(builtIn)+len(custom) == 0 {
		return errors.New("cannot skip every kind")
	}
	return nil
}

// skip withholds kinds for good, so that their absence is not taken for a fault.
func (s *state) skip(kinds []string) {
	s.update(func() {
		s.skipped = kinds
		for _, kind := range kinds {
			s.translator.Withhold(kind)
		}
	})
}

// unlisted leaves out the skipped kinds, so that their old findings end: nothing else would ever resolve them.
func (s *state) unlisted() []string {
	return slices.DeleteFunc(s.translator.Unlisted(), func(kind string) bool { return slices.Contains(s.skipped, kind) })
}

// unread names the kinds that a recording lacks, which a replay must not take to be empty.
func (s *state) unread() []string {
	return slices.Concat(s.skipped, slices.Sorted(maps.Keys(s.failures)))
}
