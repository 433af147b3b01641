package kubernetes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// kinds returns the kinds to request, and the names of those that are skipped.
func (o Options) kinds() (read []kind, skipped []string) {
	for _, k := range watchedKinds(o.Helm) {
		if slices.Contains(o.Skip, k.Resource) {
			skipped = append(skipped, k.Name)
		} else {
			read = append(read, k)
		}
	}
	return read, skipped
}

func (o Options) checkSkip() error {
	var valid []string
	for _, k := range watchedKinds(false) {
		valid = append(valid, k.Resource)
	}
	for _, resource := range o.Skip {
		if !slices.Contains(valid, resource) {
			return fmt.Errorf("cannot skip %q: the kinds are %s", resource, strings.Join(valid, ", "))
		}
	}
	if read, _ := o.kinds(); len(read) == 0 {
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
