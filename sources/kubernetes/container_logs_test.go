package kubernetes

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAVariablesValueIsHiddenAndStillLabelsASecret(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{
		{Name: "GRANT_TYPE", Value: "password"}, {Name: "LICENCE", Value: "first-half\n\tsecond-half\n"},
	}}}}}
	got := withoutSecrets([]string{"password=hunter2", "read first-half", "  second-half"}, settingsOf(pod))
	if want := []string{"$GRANT_TYPE=REDACTED", "read $LICENCE", "  $LICENCE"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
