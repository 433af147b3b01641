package armstub

import (
	"cmp"
	"encoding/json"
	"time"
)

// EnvValue is in every app's and revision's environment, for tests that nothing keeps it.
const EnvValue = "env-value-that-must-not-leak"

// ContainerApp is a Container App with one container and an ingress.
type ContainerApp struct {
	Meta
	Image string
	// Latest and LatestReady name revisions. LatestReady defaults to Latest.
	Latest, LatestReady string
	// Mode is Single (the default), Multiple or Labels.
	Mode string
	// PinnedTo names the revision that gets all traffic. The default is the latest.
	PinnedTo    string
	MinReplicas int
	Stopped     bool
	// Errors are the deployment errors of a Failed app.
	Errors string
}

// ID implements [Resource].
func (a ContainerApp) ID() string { return a.id("Microsoft.App/containerApps") }

// JSON implements [Resource].
func (a ContainerApp) JSON() json.RawMessage {
	traffic := object{"latestRevision": true, "weight": 100}
	if a.PinnedTo != "" {
		traffic = object{"revisionName": a.PinnedTo, "weight": 100}
	}
	return a.body(a.ID(), object{
		"runningStatus": runningUnless(a.Stopped), "deploymentErrors": a.Errors,
		"latestRevisionName": a.Latest, "latestReadyRevisionName": cmp.Or(a.LatestReady, a.Latest),
		"configuration": object{
			"activeRevisionsMode": cmp.Or(a.Mode, "Single"),
			"ingress":             object{"external": true, "targetPort": 8080, "traffic": []object{traffic}},
		},
		"template": template(a.Name, a.Image, a.MinReplicas),
	}).json()
}

// Revision returns a healthy revision of the app's template, named Latest.
func (a ContainerApp) Revision() Revision {
	return Revision{App: a.ID(), Name: a.Latest, Image: a.Image, MinReplicas: a.MinReplicas, CreatedAt: a.ModifiedAt}
}

func template(name, image string, minReplicas int) object {
	return object{
		"containers": []object{{"name": name, "image": image, "env": []object{{"name": "DATABASE_URL", "value": EnvValue}}}},
		"scale":      object{"minReplicas": minReplicas, "maxReplicas": 10},
	}
}

// Revision is a revision of the app whose id is App.
type Revision struct {
	App, Name, Image string
	// Running is the running state, from which the other states follow: Running
	// (the default), Activating, ScaledToZero, Degraded, Failed, ActivationFailed,
	// or Stopped for an inactive one.
	Running string
	// Details is Azure's reason: "1/1 Container crashing: api".
	Details     string
	MinReplicas int
	CreatedAt   time.Time
}

// ID implements [Resource].
func (r Revision) ID() string { return r.App + "/revisions/" + r.Name }

// JSON implements [Resource].
func (r Revision) JSON() json.RawMessage {
	state, health, replicas := "Provisioned", "Healthy", 1
	switch r.Running {
	case "Activating":
		health = "None"
	case "Failed":
		state, health = "Failed", "Unhealthy"
	case "Degraded", "ActivationFailed":
		health = "Unhealthy"
	case "ScaledToZero", "Stopped":
		replicas = 0
	}
	properties := object{
		"active": r.Running != "Stopped", "replicas": replicas, "healthState": health, "runningState": cmp.Or(r.Running, "Running"),
		"runningStateDetails": r.Details, "template": template(nameOf(r.App), r.Image, r.MinReplicas),
	}
	if !r.CreatedAt.IsZero() {
		properties["createdTime"] = r.CreatedAt.UTC()
	}
	return child(r.ID(), state, properties).json()
}

// ManagedCluster is an AKS cluster. Its pools are in its own body; put [ManagedCluster.Pool] too, to serve one by itself.
type ManagedCluster struct {
	Meta
	Stopped bool
	Pools   []AgentPool
}

// ID implements [Resource].
func (c ManagedCluster) ID() string { return c.id("Microsoft.ContainerService/managedClusters") }

// NodeGroup is the resource group of the cluster's machines and balancers.
func (c ManagedCluster) NodeGroup() string { return "MC_" + c.Group + "_" + c.Name + "_westeurope" }

// Pool returns one of Pools as a resource.
func (c ManagedCluster) Pool(i int) AgentPool {
	pool := c.Pools[i]
	pool.Cluster, pool.Stopped = c.ID(), pool.Stopped || c.Stopped
	return pool
}

// JSON implements [Resource].
func (c ManagedCluster) JSON() json.RawMessage {
	profiles := []object{}
	for i, pool := range c.Pools {
		profile := c.Pool(i).properties()
		profile["name"] = pool.Name
		profiles = append(profiles, profile)
	}
	return c.body(c.ID(), object{
		"powerState": object{"code": runningUnless(c.Stopped)}, "nodeResourceGroup": c.NodeGroup(), "agentPoolProfiles": profiles,
	}).json()
}

// AgentPool is a node pool of the cluster whose id is Cluster.
type AgentPool struct {
	Cluster, Name, State string
	Count                int
	Stopped, Spot        bool
	// ErrorCode and ErrorMessage are for a Failed pool.
	ErrorCode, ErrorMessage string
}

// ID implements [Resource].
func (p AgentPool) ID() string { return p.Cluster + "/agentPools/" + p.Name }

// JSON implements [Resource].
func (p AgentPool) JSON() json.RawMessage { return child(p.ID(), p.State, p.properties()).json() }

func (p AgentPool) properties() object {
	properties := object{
		"count": p.Count, "vmSize": "Standard_D2s_v5", "type": "VirtualMachineScaleSets",
		"provisioningState": cmp.Or(p.State, "Succeeded"), "powerState": object{"code": runningUnless(p.Stopped)},
	}
	if p.Spot {
		properties["scaleSetPriority"] = "Spot"
	}
	if p.ErrorCode != "" {
		properties["status"] = object{"provisioningError": object{"code": p.ErrorCode, "message": p.ErrorMessage}}
	}
	return properties
}

func runningUnless(stopped bool) string {
	if stopped {
		return "Stopped"
	}
	return "Running"
}
