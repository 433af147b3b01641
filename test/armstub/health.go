package armstub

import (
	"fmt"
	"net/http"
	"strings"
)

// SetGatewayHealth allows the POST for a gateway's probe results. All members have this health.
func (s *Server) SetGatewayHealth(g ApplicationGateway, health string) {
	s.setAnswer(g.ID()+"/backendhealth", object{"backendAddressPools": each(g.Pools, func(p Pool) object {
		return object{"backendAddressPool": reference(g.PoolID(p.Name)), "backendHttpSettingsCollection": []object{{
			"backendHttpSettings": reference(g.ID() + "/backendHttpSettingsCollection/http"),
			"servers":             each(p.Addresses, func(ip string) object { return object{"address": ip, "health": health} }),
		}}}
	})})
}

// SetRuleHealth is the same for a balancer's rule, whose pool has one member.
func (s *Server) SetRuleHealth(b LoadBalancer, rule, address, state string) {
	s.setAnswer(b.ID()+"/loadBalancingRules/"+rule+"/health", object{"loadBalancerBackendAddresses": []object{{"ipAddress": address, "state": state}}})
}

func (s *Server) setAnswer(path string, answer object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[strings.ToLower(path)] = answer.json()
}

// serveHealth accepts a POST, and gives its answer once at the place to poll.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request, path, subscription string) bool {
	if answer := s.polls[path]; answer != nil {
		delete(s.polls, path)
		writeJSON(w, http.StatusOK, answer)
		return true
	}
	if r.Method != http.MethodPost || s.answers[path] == nil {
		return false
	}
	result := fmt.Sprintf("/subscriptions/%s/providers/microsoft.network/locations/westeurope/operationresults/%d", subscription, len(s.requests))
	s.polls[result] = s.answers[path]
	w.Header().Set("Location", s.URL+result+"?"+r.URL.RawQuery)
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(http.StatusAccepted)
	return true
}
