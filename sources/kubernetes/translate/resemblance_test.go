package translate

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheIndexFindsEveryLabelThatResemblesOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	someLabel := func() label {
		const letters = "aaabA-12"
		value := make([]byte, random.IntN(9))
		for i := range value {
			value[i] = letters[random.IntN(len(letters))]
		}
		return label{[]string{"app", "apps"}[random.IntN(2)], string(value)}
	}
	index, all := newLabelIndex(), map[label]bool{}
	for range 600 {
		l := someLabel()
		got := index.resembling(l)
		want := slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(other label) bool { return !l.resembles(other) })
		if len(got) != len(want) || slices.ContainsFunc(want, func(other label) bool { return !slices.Contains(got, other) }) {
			t.Fatalf("%v: got %v, want %v", l, got, want)
		}
		if all[l] {
			index.remove(l)
			delete(all, l)
		} else {
			index.add(l)
			all[l] = true
		}
	}
}
