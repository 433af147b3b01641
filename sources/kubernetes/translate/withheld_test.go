package translate_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

func kindOf(obj runtime.Object) string {
	if deleted, ok := obj.(gone); ok {
		obj = deleted.Object
	}
	if apiVersion, kind := obj.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind(); kind != "" {
		return translate.KindKey(apiVersion, kind)
	}
	if kind := reflect.TypeOf(obj).Elem().Name(); kind != "PartialObjectMetadata" {
		return kind
	}
	return "Secret"
}

// eachKindOfEachStory leaves out pods, whose failure makes the whole cluster unreadable.
func eachKindOfEachStory(visit func(s story, kind string)) {
	for _, s := range allStories() {
		var kinds []string
		for _, obj := range slices.Concat(s.steps...) {
			if kind := kindOf(obj); kind != "Pod" && s.withheld == nil && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
				visit(s, kind)
			}
		}
	}
}

func (w *watcher) withhold(seconds int, kinds ...string) {
	w.translator.WithholdOnly(kinds)
	w.synced = false
	w.see(seconds)
}

// alertsBy returns what has fired or resolved since the last call.
func (w *watcher) alertsBy(seconds int) (told []string) {
	w.engine.Advance(at(seconds).Time)
	batch, err := w.engine.Drain()
	if err != nil {
		w.t.Fatal(err)
	}
	for _, t := range batch.Transitions {
		if t.Event != model.EventUpdated {
			told = append(told, fmt.Sprint(t.Event, " ", t.Finding.Resource))
		}
	}
	return told
}

func TestLosingAKindEndsAndStartsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	eachKindOfEachStory(func(s story, kind string) {
		whole, w := newWatcher(t), newWatcher(t)
		for i, step := range s.steps {
			whole.see(60*i, step...)
			w.see(60*i, step...)
		}
		whole.alertsBy(3600)
		w.alertsBy(3600)
		w.withhold(3600, kind)
		w.withhold(7200)
		// Time alone ends some faults, and brings others.
		if told, want := w.alertsBy(10800), whole.alertsBy(10800); !slices.Equal(told, want) {
			t.Errorf("%s, without %s: %v; with it, %v", s.name, kind, told, want)
		}
	})
}

func TestMissingAKindsUpdatesRaisesNoFalseAlarm(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	eachKindOfEachStory(func(s story, kind string) {
		if kind == "Namespace" {
			return // Nothing shows an opt-out that was never seen, and to doubt every resource would be to judge none.
		}
		if s.excused {
			return
		}
		whole, partial := newWatcher(t), newWatcher(t)
		for i, step := range s.steps {
			whole.see(60*i, step...)
			if i == 0 {
				partial.see(0, step...)
				partial.withhold(1, kind)
			} else {
				partial.see(60*i, slices.DeleteFunc(slices.Clone(step), func(obj runtime.Object) bool { return kindOf(obj) == kind })...)
			}
		}
		want := whole.alertsBy(3600)
		for _, told := range partial.alertsBy(3600) {
			if !slices.Contains(want, told) {
				t.Errorf("%s, without %s: %s; with it, only %v", s.name, kind, told, want)
			}
		}
	})
}
