package model

// Tally counts what is open: incidents by severity, and pending findings.
type Tally struct {
	Critical, Warning, Info int
	Pending                 int
}
