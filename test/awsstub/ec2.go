package awsstub

import (
	"cmp"
	"fmt"
	"html"
	"slices"
)

// Endpoint is a VPC endpoint.
type Endpoint struct {
	Region, ID, Service string
	// State is spelt as on the wire: "available", "pendingAcceptance".
	State, FailureReason string
	Tags                 map[string]string
}

// PutEndpoint creates or replaces an endpoint.
func (s *Server) PutEndpoint(e Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints[e.ID] = e
}

// DeleteEndpoint removes an endpoint.
func (s *Server) DeleteEndpoint(e Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.endpoints, e.ID)
}

func (s *Server) describeEndpoints(c *call) {
	var endpoints []Endpoint
	for _, e := range s.endpoints {
		if e.Region == c.region {
			endpoints = append(endpoints, e)
		}
	}
	slices.SortFunc(endpoints, func(a, b Endpoint) int { return cmp.Compare(a.ID, b.ID) })
	endpoints, next, valid := page(endpoints, c.form.Get("NextToken"))
	if !valid {
		s.unexpected(c)
		return
	}
	element := func(name, text string) {
		if text != "" {
			fmt.Fprintf(c, "<%s>%s</%[1]s>", name, html.EscapeString(text))
		}
	}
	fmt.Fprint(c, `<DescribeVpcEndpointsResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/"><vpcEndpointSet>`)
	for _, e := range endpoints {
		fmt.Fprint(c, "<item>")
		element("vpcEndpointId", e.ID)
		element("serviceName", e.Service)
		element("state", e.State)
		element("failureReason", e.FailureReason)
		element("creationTimestamp", "2026-01-01T00:00:00.000Z")
		element("policyDocument", `{"Statement":[{"Effect":"Allow","Principal":"*"}]}`)
		fmt.Fprint(c, "<tagSet>")
		for key, value := range e.Tags {
			fmt.Fprintf(c, "<item><key>%s</key><value>%s</value></item>", html.EscapeString(key), html.EscapeString(value))
		}
		fmt.Fprint(c, "</tagSet></item>")
	}
	fmt.Fprint(c, "</vpcEndpointSet>")
	element("nextToken", next)
	fmt.Fprint(c, "</DescribeVpcEndpointsResponse>")
}
