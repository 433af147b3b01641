package atlas_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
)

func verdict(r model.Resource) string {
	switch {
	case r.Deliberate+r.Unknown != "":
		return r.Deliberate + r.Unknown
	case r.Endpoint.Usable:
		return "usable"
	}
	if len(r.Explains) > 0 {
		return fmt.Sprintf("%s definite=%t before %v", r.Endpoint.Problem.Code, r.Endpoint.Problem.Class == model.Definite, slices.Concat(r.Explains, r.DependsOn))
	}
	return fmt.Sprintf("%s definite=%t after %v", r.Endpoint.Problem.Code, r.Endpoint.Problem.Class == model.Definite, r.DependsOn)
}

func TestStates(t *testing.T) {
	for object, want := range map[string]string{
		`{"interfaceEndpointId": "vpce-1", "connectionStatus": "AVAILABLE", "errorMessage": null}`:   "usable",
		`{"interfaceEndpointId": "vpce-1", "connectionStatus": "PENDING_ACCEPTANCE"}`:                "PENDING_ACCEPTANCE definite=false after [aws://vpce-1]",
		`{"interfaceEndpointId": "vpce-1", "connectionStatus": "REJECTED"}`:                          "REJECTED definite=true before [aws://vpce-1]",
		`{"interfaceEndpointId": "vpce-1", "connectionStatus": "REJECTED", "deleteRequested": true}`: "being deleted",
		`{"interfaceEndpointId": "vpce-1"}`:                                                          "the endpoint has no status",
		`{"privateEndpointResourceId": "/RG/PE", "status": "INITIATING"}`:                            "INITIATING definite=false after [/rg/pe]",
		`{"privateEndpointResourceId": "/RG/PE", "status": "FAILED"}`:                                "FAILED definite=true before [/rg/pe]",
		`{"endpointGroupName": "search", "status": "DELETING"}`:                                      "being deleted",
	} {
		translator := atlas.NewTranslator("p")
		if err := translator.Apply(json.RawMessage(object), false); err != nil {
			t.Fatal(err)
		}
		if r := translator.Flush().Resources[0]; verdict(r) != want || slices.Contains(r.Aliases, "vpce-1") {
			t.Errorf("%s: got %q with aliases %v, want %q and none that is AWS's", object, verdict(r), r.Aliases, want)
		}
	}
}

func TestAHealthyNamesakeHidesNothing(t *testing.T) {
	translator := atlas.NewTranslator("p")
	for _, step := range []struct {
		group, status string
		deleted       bool
		want          string
	}{
		{"b", "FAILED", false, "FAILED"},
		{"a", "AVAILABLE", false, "FAILED"},
		{"b", "FAILED", true, "AVAILABLE"},
	} {
		object := fmt.Appendf(nil, `{"privateEndpointResourceId": "/%s/mongo", "status": %q}`, step.group, step.status)
		if err := translator.Apply(object, step.deleted); err != nil {
			t.Fatal(err)
		}
		if o := translator.Flush(); len(o.Resources) != 1 || o.Resources[0].Endpoint.State != step.want {
			t.Fatalf("%+v: got %+v", step, o)
		}
	}
}

func TestOtherObjects(t *testing.T) {
	translator := atlas.NewTranslator("p")
	if err := translator.Apply(json.RawMessage(`{"name": "a-cluster"}`), false); err != nil || len(translator.Flush().Resources) > 0 {
		t.Errorf("another kind was not passed over: %v", err)
	}
	if err := translator.Apply(json.RawMessage(`{"status": 7}`), false); err == nil {
		t.Error("a malformed endpoint was accepted")
	}
}
