package awsstub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// NodeGroup is an EKS managed node group. Its cluster exists while it does.
type NodeGroup struct {
	Region, Cluster, Name string
	// Status is such as "ACTIVE" or "CREATE_FAILED".
	Status  string
	Desired int
	Issues  []Issue
	Tags    map[string]string
	Updates []Update
}

// Update is a change to a node group.
type Update struct {
	// Type is such as "VersionUpdate", and Status such as "Failed".
	ID, Type, Status string
	Created          time.Time
	Error            Issue
}

// Issue is an entry in a node group's health.
type Issue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// ARN is the node group's id.
func (g NodeGroup) ARN() string {
	return fmt.Sprintf("arn:aws:eks:%s:%s:nodegroup/%s/%s/00000000-0000-4000-8000-000000000001", g.Region, Account, g.Cluster, g.Name)
}

// PutNodeGroup creates or replaces a node group.
func (s *Server) PutNodeGroup(g NodeGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groups[g.ARN()] = g
}

// DeleteNodeGroup removes a node group.
func (s *Server) DeleteNodeGroup(g NodeGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.groups, g.ARN())
}

func (s *Server) serveEKS(c *call) {
	var clusters []string
	groups := map[string][]string{}
	for _, g := range s.groups {
		if g.Region == c.region {
			clusters = append(clusters, g.Cluster)
			groups[g.Cluster] = append(groups[g.Cluster], g.Name)
		}
	}
	switch path := strings.Split(strings.Trim(c.request.URL.Path, "/"), "/"); {
	case len(path) == 1 && path[0] == "clusters":
		s.listNames(c, "clusters", clusters)
	case (len(path) == 3 || len(path) == 4) && path[0] == "clusters" && path[2] == "updates":
		group := NodeGroup{Region: c.region, Cluster: path[1], Name: c.request.URL.Query().Get("nodegroupName")}
		s.serveUpdates(c, s.groups[group.ARN()], path[3:])
	case len(path) < 3 || len(path) > 4 || path[0] != "clusters" || path[2] != "node-groups":
		s.unexpected(c)
	case len(groups[path[1]]) == 0 || len(path) == 4 && !slices.Contains(groups[path[1]], path[3]):
		c.refuse(http.StatusNotFound, "ResourceNotFoundException", "No such cluster or node group.")
	case len(path) == 3:
		s.listNames(c, "nodegroups", groups[path[1]])
	default:
		describeNodeGroup(c, s.groups[NodeGroup{Region: c.region, Cluster: path[1], Name: path[3]}.ARN()])
	}
}

// serveUpdates lists a node group's updates, or describes the one that is named.
func (s *Server) serveUpdates(c *call, g NodeGroup, named []string) {
	var ids []string
	for _, u := range g.Updates {
		if ids = append(ids, u.ID); slices.Contains(named, u.ID) {
			update := map[string]any{"id": u.ID, "type": u.Type, "status": u.Status, "createdAt": u.Created.Unix()}
			if u.Error.Code != "" {
				update["errors"] = []map[string]string{{"errorCode": u.Error.Code, "errorMessage": u.Error.Message}}
			}
			_ = json.NewEncoder(c).Encode(map[string]any{"update": update})
			return
		}
	}
	if g.Name == "" || len(named) > 0 {
		c.refuse(http.StatusNotFound, "ResourceNotFoundException", "No such node group or update.")
		return
	}
	s.listNames(c, "updateIds", ids)
}

func (s *Server) listNames(c *call, field string, names []string) {
	slices.Sort(names)
	names, next, valid := page(slices.Compact(names), c.request.URL.Query().Get("nextToken"))
	if !valid {
		s.unexpected(c)
		return
	}
	answer := map[string]any{field: append([]string{}, names...), "nextToken": nil}
	if next != "" {
		answer["nextToken"] = next
	}
	_ = json.NewEncoder(c).Encode(answer)
}

func describeNodeGroup(c *call, g NodeGroup) {
	_ = json.NewEncoder(c).Encode(map[string]any{"nodegroup": map[string]any{
		"nodegroupName": g.Name, "nodegroupArn": g.ARN(), "clusterName": g.Cluster, "status": g.Status,
		"createdAt":     1767225600.5,
		"nodeRole":      "arn:aws:iam::" + Account + ":role/nodes",
		"scalingConfig": map[string]int{"minSize": 0, "maxSize": 10, "desiredSize": g.Desired},
		"health":        map[string][]Issue{"issues": g.Issues},
		"tags":          g.Tags,
	}})
}
