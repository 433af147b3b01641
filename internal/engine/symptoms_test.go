package engine_test

import (
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestAFinishedRolloutDoesNotHoldBackItsPool(t *testing.T) {
	w := newWorld(t, serving("api", "v1"), needing(pool("service", "a"), "api"))
	w.at(0).put(rolling("api", "v1", 0, nil), needing(pool("service"), "api"))
	w.at(35).put(rolling("api", "v1", 0, problem("Crash")))
	w.at(3600).expectIncidents(1)
	w.expectRoot("api", "service")
	if fired := w.last("service").FiredAt; !fired.Equal(sec(40)) {
		t.Errorf("the pool fired at %s", fired)
	}
}

func TestAResourceExplainsOneThatDoesNotKnowOfIt(t *testing.T) {
	near := endpoint("near", &model.Problem{Class: model.Approval, Code: "Pending"})
	far := endpoint("far", problem("Failed"))
	far.Explains = []string{"near"}
	w := newWorld(t, near, far)
	w.at(3600).expectIncidents(1)
	w.expectRoot("far", "near")
}
