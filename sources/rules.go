// Package sources holds what is common to the providers' packages below it.
package sources

import (
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

// CheckRule compiles a rule, so that a mistake is found before any source starts.
// One in an expression is a [*model.RuleError].
func CheckRule(rule model.Rule) error { return rules.Check(rule) }
