package activitylog

import (
	"bytes"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	maxMessage = 500
	// maxErrorNesting allows for deployments within deployments, each of which wraps the error twice.
	maxErrorNesting = 24
)

// cause explains a failed record, by its HTTP status if it says no more.
func (e *entry) cause() *model.Cause {
	found := readMessage(document(e.statusMessage), 0)
	_, subStatus, _ := bytes.Cut(e.signature, []byte("."))
	code := first(found.code, e.statusCode, subStatus)
	if code == nil && found.message == nil {
		return nil
	}
	return &model.Cause{Code: oneLine(string(code), maxName), Message: oneLine(redact.Message(string(found.message)), maxMessage)}
}

// Reason reads an error of ARM's in any of its shapes, and returns the innermost that has a message.
func Reason(value []byte) model.Cause {
	if !jx.Valid(value) {
		return model.Cause{}
	}
	found := readError(jx.DecodeBytes(value), 0)
	return model.Cause{Code: oneLine(string(found.code), maxName), Message: oneLine(redact.Message(string(found.message)), maxMessage)}
}

type armError struct{ code, message []byte }

// readMessage reads text that may itself be an error in JSON, or a quoted string.
func readMessage(message []byte, depth int) armError {
	message = first(message)
	if len(message) > 0 && (message[0] == '{' || message[0] == '"') && jx.Valid(message) {
		return readError(jx.DecodeBytes(message), depth+1)
	}
	return armError{message: message}
}

// readError returns the innermost error that has a message, since ARM wraps a
// provider's reason in its own "the operation failed". The JSON is known to be valid.
func readError(d *jx.Decoder, depth int) armError {
	if depth > maxErrorNesting {
		_ = d.Skip()
		return armError{}
	}
	var outer, inner armError
	descend := func(d *jx.Decoder) error {
		if found := readError(d, depth+1); inner.message == nil && (found.message != nil || inner.code == nil) {
			inner = found
		}
		return nil
	}
	switch d.Next() {
	case jx.String:
		_ = text(d, &outer.message)
	case jx.Array:
		_ = d.Arr(descend)
	default:
		_ = members(d, func(d *jx.Decoder, key []byte) error {
			var f folded
			switch string(f.lower(key)) {
			case "code":
				return text(d, &outer.code)
			case "message":
				return text(d, &outer.message)
			case "error", "details", "innererror":
				return descend(d)
			}
			return d.Skip()
		})
	}
	if inner.message != nil {
		return armError{first(inner.code, outer.code), inner.message}
	}
	own := readMessage(outer.message, depth)
	return armError{first(own.code, outer.code, inner.code), own.message}
}
