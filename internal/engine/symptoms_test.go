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

func TestFaultsFoundAtAStartAreGroupedByWhenTheyBegan(t *testing.T) {
	failed := func(id string, written, began int) model.Resource {
		why := problem("Failed")
		why.Since = sec(began)
		return writtenBy(endpoint(id, why), "deployer", written)
	}
	w := newWorld(t, failed("a", -9000, -300), failed("b", -5000, -290), failed("c", -5000, -4000))
	w.at(3600).expectIncidents(2)
	w.expectRoot("a", "b")
}

func TestLikeFaultsStayOneAlertAsTheirRootsShowUp(t *testing.T) {
	w := newWorld(t)
	ids := []string{"a", "b", "c"}
	for _, id := range ids {
		w.put(serving(id, "v1"), needing(pool(id+"-service", "pod"), id))
	}
	for i, id := range ids {
		w.at(100 + 30*i).put(needing(pool(id+"-service"), id))
		w.at(110 + 30*i).put(rolling(id, "v1", 0, problem("Crash")))
	}
	w.at(3600).expectIncidents(1)
	w.expectRoot("a", "b", "c", "a-service", "b-service", "c-service")
}
