package translate_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

func codec() *protobuf.Serializer { return protobuf.NewSerializer(scheme.Scheme, scheme.Scheme) }

// encoded returns nil for an object that an API server would send as JSON.
func encoded(t testing.TB, obj runtime.Object) []byte {
	kinds, _, err := scheme.Scheme.ObjectKinds(obj)
	if _, unstructured := obj.(runtime.Unstructured); err != nil || unstructured {
		return nil
	}
	obj = obj.DeepCopyObject()
	obj.GetObjectKind().SetGroupVersionKind(kinds[0])
	message, err := runtime.Encode(codec(), obj)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func eventOf(t testing.TB, message []byte) []byte {
	frame, err := (&metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Raw: message}}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

func throughAWatch(t *testing.T, trimmer *translate.Trimmer, obj runtime.Object) runtime.Object {
	message := encoded(t, obj)
	if message == nil {
		return obj
	}
	var event metav1.WatchEvent
	frame, err := trimmer.Event(eventOf(t, message))
	if err == nil {
		err = event.Unmarshal(frame)
	}
	if err == nil {
		obj, err = runtime.Decode(codec(), event.Object.Raw)
	}
	if err != nil || event.Type != "MODIFIED" {
		t.Fatalf("a trimmed %q event: %v", event.Type, err)
	}
	return obj
}

func TestTrimmedObjectsGiveTheSameResources(t *testing.T) {
	trimmer := translate.NewTrimmer()
	for _, s := range allStories() {
		whole, trimmed := newTranslator(), newTranslator()
		for _, obj := range slices.Concat(s.steps...) {
			give(t, whole, obj)
			if deleted, ok := obj.(gone); ok {
				give(t, trimmed, gone{throughAWatch(t, trimmer, deleted.Object)})
			} else {
				give(t, trimmed, throughAWatch(t, trimmer, obj))
			}
			if diff := cmp.Diff(whole.Flush(), trimmed.Flush()); diff != "" {
				t.Errorf("%s (-whole +trimmed):\n%s", s.name, diff)
			}
		}
	}
}

func podWithASecret() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "api", ResourceVersion: "7", Annotations: map[string]string{"note": confidential}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "api", Env: []corev1.EnvVar{{Name: "KEY", Value: confidential}}}}},
	}
}

func TestAPageKeepsItsPlaceAndLosesWhatIsNotRead(t *testing.T) {
	trimmer, place := translate.NewTrimmer(), metav1.ListMeta{ResourceVersion: "9", Continue: "next"}
	message, err := trimmer.List(encoded(t, &corev1.PodList{ListMeta: place, Items: []corev1.Pod{*podWithASecret(), *podWithASecret()}}))
	if err != nil || bytes.Contains(message, []byte(confidential)) {
		t.Fatalf("got %q: %v", message, err)
	}
	var page corev1.PodList
	if err := runtime.DecodeInto(codec(), message, &page); err != nil || page.ListMeta != place || len(page.Items) != 2 {
		t.Fatalf("got %v: %v", page, err)
	}
	if got := throughAWatch(t, trimmer, podWithASecret()).(*corev1.Pod); got.ResourceVersion != "7" || got.Spec.Containers[0].Env != nil {
		t.Errorf("a watch gave %v", got)
	}
	expired := &metav1.Status{Reason: metav1.StatusReasonExpired, Code: 410}
	if got := throughAWatch(t, trimmer, expired).(*metav1.Status); got.Reason != expired.Reason || got.Code != expired.Code {
		t.Errorf("an error came through as %v", got)
	}
}

func FuzzTrim(f *testing.F) {
	trimmer, frame := translate.NewTrimmer(), eventOf(f, encoded(f, podWithASecret()))
	f.Add(frame)
	f.Add(frame[:len(frame)/2])
	f.Fuzz(func(t *testing.T, frame []byte) {
		once, err := trimmer.Event(slices.Clone(frame))
		if err != nil {
			return
		}
		if twice, err := trimmer.Event(slices.Clone(once)); err != nil || len(once) > len(frame) || len(twice) > len(once) {
			t.Errorf("%q became %q, and then %q: %v", frame, once, twice, err)
		}
	})
}
