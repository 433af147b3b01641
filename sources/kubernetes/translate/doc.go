// Package translate turns one cluster's Kubernetes objects into resources. It
// has authority over what a Kubernetes state means, and does no I/O.
//
// Each object is cut down to a record and filed under a few topics. A resource
// is judged from the records alone, through a view that notes each topic it
// reads; a changed record has only the readers of its topics judged again. So
// the order of arrival does not matter, and the size of the cluster does not
// add to the cost of an update.
//
// What may be large, such as a workload's pods or a cluster's nodes, is read as
// a summary (summary.go) that is kept up to date in parts. What many resources
// ask is answered once (memo.go).
//
// An object that cannot be decoded is an error and changes nothing. Kinds that
// are not watched are passed over. A resource that cannot be judged without a
// withheld kind is Unknown. So is one whose fault rests on an object that saved
// files lack (snapshot.go).
//
// Kinds are named as in an object's "kind". [Kinds] lists them.
package translate
