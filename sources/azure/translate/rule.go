package translate

import (
	"cmp"
	"encoding/json"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

// ruling is what a user's rule made of an object.
type ruling struct {
	verdict rules.Verdict
	err     error
}

// rule judges a body by the user's rule for its type, if there is one, and keeps the fields that it read.
func (c Catalog) rule(o *Object, data []byte) {
	rule := c.rules.ForType(o.ID.Type())
	if rule == nil {
		o.body.Ruled = nil
		return
	}
	if o.body.Ruled != nil {
		data = o.body.Ruled
	}
	body, err := rules.Parse(data)
	if o.ruling = (&ruling{err: err}); err != nil {
		return
	}
	body = body.Traced()
	o.ruling.verdict, o.ruling.err = rule.Judge(body)
	o.body.Ruled, _ = json.Marshal(body.Read()) // It came from JSON.
}

// applyRule puts a rule's verdict in place of the convention's. It reports false if there is none.
func (n *node) applyRule(r *model.Resource) bool {
	if n.ruling == nil || n.ruling.err == nil && n.ruling.verdict.Outcome == rules.Undecided {
		return false
	}
	r.JudgedBy = model.DepthRule
	if err := n.ruling.err; err != nil {
		r.Unknown = err.Error()
		if n.translator.catalog.rules.FirstTime(err) {
			n.translator.rejects = append(n.translator.rejects, model.Reject{Where: n.key, Reason: err.Error()})
		}
		return true
	}
	r.Condition, r.Deliberate = n.ruling.verdict.Condition(), cmp.Or(r.Deliberate, n.ruling.verdict.Deliberate)
	if problem := r.Condition.Problem; problem != nil {
		problem.Code, problem.Message = quote(problem.Code), quote(problem.Message)
	}
	return true
}
