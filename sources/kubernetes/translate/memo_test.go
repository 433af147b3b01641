package translate

import (
	"fmt"
	"testing"
)

func TestNothingIsKeptOfWhatIsGone(t *testing.T) {
	translator := New(Options{Cluster: "prod"})
	applyAll := func(deleted bool) {
		for i := range 2 * scanLimit {
			for _, object := range []string{
				`{"kind":"Node","metadata":{"name":"n%d"}}`,
				`{"kind":"Pod","metadata":{"name":"p%d","labels":{"app":"api","tier":"web"}}}`,
				`{"kind":"Service","metadata":{"name":"s%d"},"spec":{"selector":{"app":"old%[1]d","tier":"web"}}}`,
			} {
				if err := translator.Apply(fmt.Appendf(nil, object, i), deleted); err != nil {
					t.Fatal(err)
				}
			}
			translator.Flush()
		}
	}
	s := translator.store
	if applyAll(false); len(s.memos) == 0 || len(s.vocabularies) == 0 {
		t.Fatalf("kept %d memos and %d vocabularies", len(s.memos), len(s.vocabularies))
	}
	// Only the cluster is still judged.
	if applyAll(true); len(s.memos)+len(s.vocabularies) > 0 || len(s.reads) != 1 {
		t.Errorf("%d memos, %d vocabularies and %d readings are left", len(s.memos), len(s.vocabularies), len(s.reads))
	}
}
