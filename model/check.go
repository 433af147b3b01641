package model

// CheckResult is how a [Check] came out.
type CheckResult string

// The results. With a warning, watcherd runs but sees or says less.
const (
	CheckOK      CheckResult = "ok"
	CheckWarning CheckResult = "warning"
	CheckFailed  CheckResult = "failed"
)

// Check is the result of testing one thing that watcherd needs. The test changes nothing, and sends no alert.
type Check struct {
	// Subject is the source, destination or file, and What is the part of it that was tried.
	Subject string      `json:"subject"`
	What    string      `json:"check"`
	Result  CheckResult `json:"result"`
	Detail  string      `json:"detail,omitempty"`
	// Fix is a command to paste, built with [Command], or else one sentence.
	Fix string `json:"fix,omitempty"`
}

// Passed returns the check as one that is fine.
func (c Check) Passed(detail string) Check {
	c.Result, c.Detail = CheckOK, detail
	return c
}

// Warned returns the check as a warning.
func (c Check) Warned(detail, fix string) Check {
	c.Result, c.Detail, c.Fix = CheckWarning, detail, fix
	return c
}

// Failed returns the check as a failure.
func (c Check) Failed(detail, fix string) Check {
	c.Result, c.Detail, c.Fix = CheckFailed, detail, fix
	return c
}
