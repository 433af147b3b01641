package translate

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSettingsThatARevisionLacks(t *testing.T) {
	api := func(fields string) string { return `"containers":[{"name":"api","image":"api:1",` + fields + `}]` }
	scale := func(fields string) string { return api(`"env":null`) + `,"scale":{` + fields + `}` }
	for _, test := range []struct{ template, revision, want string }{
		{api(`"env":[{"name":"A","value":"hush"}]`), api(`"env":[{"name":"A","value":"HUSH"}]`), "containers[api].env[A]"},
		{api(`"env":[]`), api(`"env":[{"name":"A.B","value":"0"}]`), "containers[api].env[A.B]"},
		{api(`"env":[{"name":"A","secretRef":"x"}]`), api(`"env":[{"name":"A","secretRef":"y"}]`), "containers[api].env[A].secretRef"},
		{api(`"env":[{"name":"A","value":"1"},{"name":"A","value":"1"}]`), api(`"env":null`), "containers[api].env[A] (listed twice)"},
		{api(`"env":[{"name":"A","value":"1"},{"name":"A","value":"1"}]`), api(`"env":[{"name":"A","value":"1"}]`), ""},
		{api(`"args":["a","hush"]`), api(`"args":["hush","a"]`), "containers[api].args"},
		{api(`"resources":{"cpu":1,"memory":"2Gi"}`), api(`"resources":{"cpu":1,"memory":"1Gi"}`), "containers[api].resources.memory"},
		{api(`"probes":[{"type":"Liveness","httpGet":{"port":80}}]`), api(`"probes":[]`), "containers[api].probes[liveness].type"},
		{api(`"env":null`), api(`"env":null},{"name":"proxy","image":"proxy:1"`), "containers[proxy].image"},
		{scale(`"maxReplicas":10,"minReplicas":2`), scale(`"maxReplicas":4`), "scale.maxReplicas scale.minReplicas"},
		{scale(`"rules":[{"name":"q","azureQueue":{"queueLength":5}}]`), scale(`"rules":null`), "scale.rules[q].name"},

		{api(`"env":[{"name":"A","secretRef":"x"},{"name":"B","value":"1"}]`), api(`"env":[{"name":"B","value":"1"},{"name":"A","secretRef":"x","value":""}],"args":[]`), ""},
		{api(`"resources":{"cpu":1.0,"memory":"2.0Gi","ephemeralStorage":"4Gi"}`), api(`"resources":{"cpu":1,"memory":"2Gi"},"imageType":"ContainerImage"`), ""},
		{api(`"probes":[{"type":"liveness"}]`), api(`"probes":[{"type":"Liveness","periodSeconds":10},{"type":"Startup"}]`), ""},
		{scale(`"minReplicas":0,"cooldownPeriod":60`) + `,"revisionSuffix":"b"`, scale(`"maxReplicas":10,"cooldownPeriod":null`), ""},
		{scale(`"rules":[{"name":"h","http":{"metadata":{"concurrentRequests":"5","x":"y"},"auth":[{"secretRef":"s"}]}}]`), scale(`"rules":[{"name":"h","http":{"metadata":{"concurrentRequests":"5"}}}]`), ""},
	} {
		got := recordedTemplate(t, test.template).Settings.missingFrom(recordedTemplate(t, test.revision).Settings)
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s against %s: got %q, want %q", test.template, test.revision, got, test.want)
		}
	}
}

// recordedTemplate reads a template as a replay does.
func recordedTemplate(t *testing.T, fields string) (replayed appTemplate) {
	var live appTemplate
	if err := json.Unmarshal([]byte("{"+fields+"}"), &live); err != nil {
		t.Fatal(err)
	}
	recorded, _ := json.Marshal(live)
	if err := json.Unmarshal(recorded, &replayed); err != nil || strings.Contains(string(recorded), "hush") {
		t.Fatalf("%s: %v", recorded, err)
	}
	return replayed
}
