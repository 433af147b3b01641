// Package backend names a Service's port in the way that a cloud's pool for it can.
package backend

// Key is among a Service's keys. The name is NAMESPACE-SERVICE-PORT, which is all
// that an ingress controller puts in its pool's name, and cannot be split again.
func Key(clusterID, name string) string { return "backend " + name + " in " + clusterID }
