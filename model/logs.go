package model

// MaxLogLines is how many of a container's last lines are kept.
const MaxLogLines = 20

// LogRequest asks for the last lines of the container behind a resource's fault.
type LogRequest struct {
	// Scope is that of the source which can read them.
	Scope    string `json:"-"`
	Resource string `json:"resource"`
	// Container is a [Problem.Container].
	Container string `json:"container"`
}

// Logs answer a [LogRequest]. The lines are redacted.
type Logs struct {
	LogRequest
	Lines []string `json:"lines"`
}
