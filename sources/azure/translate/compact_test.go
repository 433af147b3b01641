package translate

import (
	"hash/maphash"
	"reflect"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestOnlyEqualResourcesHaveOneFingerprint(t *testing.T) {
	all := func() []model.Resource {
		return []model.Resource{
			{}, {ID: "a"}, {Name: "a"}, {Ignored: true}, {Created: time.Unix(1, 0).UTC()}, {Created: time.Unix(2, 0).UTC()},
			{Pool: &model.Pool{}}, {Pool: &model.Pool{Members: 1}}, {Pool: &model.Pool{Usable: 1}},
			{Aliases: []string{"a", "b"}}, {Aliases: []string{"b", "a"}}, {Aliases: []string{"ab"}},
			{Tags: map[string]string{"a": "b", "c": "d"}}, {Tags: map[string]string{"a": "d", "c": "b"}},
			{Parts: &model.Parts{Restore: redeployAdvice}},
		}
	}
	seed := maphash.MakeSeed()
	for i, a := range all() {
		for j, b := range all() {
			if same := fingerprint(seed, reflect.ValueOf(a)) == fingerprint(seed, reflect.ValueOf(b)); same != (i == j) {
				t.Errorf("%d and %d: the same is %t", i, j, same)
			}
		}
	}
}
