package arm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

// Error is an answer other than 200.
type Error struct {
	Status        int
	Code, Message string
}

// newError reads the three forms of error body: {"error":{"code"}}, {"code"} and {"Code"}.
func newError(status int, body []byte) *Error {
	var answer struct {
		model.Cause
		Error model.Cause `json:"error"`
	}
	_ = json.Unmarshal(body, &answer) // A proxy's page has no code, and the status is enough.
	cause := cmp.Or(answer.Error, answer.Cause)
	return &Error{Status: status, Code: cause.Code, Message: redact.Message(cause.Message)}
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%d %s", e.Status, cmp.Or(e.Code, http.StatusText(e.Status)))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return model.Clip(model.Printable(text), 500)
}

// NotFound reports whether ARM itself says that there is no such resource.
func NotFound(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusNotFound && e.Code != "" && e.Code != "SubscriptionNotFound" && !BadVersion(err)
}

// Forbidden reports whether the identity lacks the role.
func Forbidden(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusForbidden
}

// Refused reports whether ARM has answered, and would answer the same again.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status/100 == 4 && !slices.Contains([]int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests}, e.Status)
}

// BadVersion reports whether the cloud or the region lacks the type at the api-version that was asked for.
func BadVersion(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains([]string{"InvalidResourceType", "NoRegisteredProviderFound", "InvalidApiVersionParameter"}, e.Code)
}

// Unregistered reports whether the subscription or the cloud lacks the provider, and so has none of its resources.
func Unregistered(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains([]string{"MissingSubscriptionRegistration", "SubscriptionNotRegistered", "InvalidResourceNamespace"}, e.Code)
}
