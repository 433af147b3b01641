package rules

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/watcherd/watcherd/model"
)

// costLimit bounds one evaluation. A step costs about 1, so this is some tens of milliseconds.
const costLimit = 100_000

// newEnv has the libraries that Flux enables for healthCheckExprs.
func newEnv() (*cel.Env, error) {
	return cel.NewEnv(cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Strings(), ext.Sets(), ext.Encoders())
}

// expression is one key of a rule.
type expression struct {
	key, source string
	// program is nil until the rule is compiled, and if the source is empty.
	program cel.Program
}

func (e *expression) compile(env *cel.Env, boolean bool) error {
	if e.source == "" {
		return nil
	}
	tree, issues := env.Parse(e.source)
	if issues.Err() != nil {
		return e.mistake(issues)
	}
	env, err := env.Extend(variables(env, tree)...)
	if err != nil {
		return e.wrong(err.Error())
	}
	if tree, issues = env.Check(tree); issues.Err() != nil {
		return e.mistake(issues)
	}
	if gives := tree.OutputType(); boolean && !gives.IsAssignableType(cel.BoolType) {
		return e.wrong(fmt.Sprintf("it gives %s, and must give true or false", gives))
	}
	if e.program, err = env.Program(tree, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize)); err != nil {
		return e.wrong(err.Error())
	}
	return nil
}

// variables declares each name that an expression uses, since an object may have any top-level field.
func variables(env *cel.Env, tree *cel.Ast) []cel.EnvOption {
	var declared []cel.EnvOption
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if _, isType := env.CELTypeProvider().FindIdent(name.AsIdent()); !isType {
			declared = append(declared, cel.Variable(name.AsIdent(), cel.DynType))
		}
	}
	return declared
}

func (e *expression) mistake(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return &model.RuleError{Key: e.key, Line: max(first.Location.Line(), 1), Column: max(first.Location.Column(), 0) + 1, Problem: first.Message}
}

func (e *expression) wrong(problem string) error {
	return &model.RuleError{Key: e.key, Line: 1, Column: 1, Problem: problem}
}

func (e *expression) eval(object Value) (ref.Val, error) {
	if e.program == nil {
		return nil, errors.New("there is no such expression")
	}
	result, _, err := e.program.Eval(fields{object})
	return result, err
}

// fields makes an object's top-level fields the variables.
type fields struct{ object Value }

func (fields) Parent() interpreter.Activation { return nil }

func (f fields) ResolveName(name string) (any, bool) {
	field := f.object.Get(name)
	return field.cel(), field.data != nil
}
