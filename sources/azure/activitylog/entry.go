package activitylog

import (
	"bytes"

	"github.com/go-faster/jx"
)

// entry holds one record's fields, whichever shape named them. Where shapes
// differ in what a name means, each has its own field and [entry.record] chooses.
type entry struct {
	time, submitted            []byte
	operation, operationValue  []byte
	resource, entity, scope    []byte
	subject, source            []byte
	status, signature          []byte
	eventType                  []byte
	category, eventCategory    []byte
	correlation                []byte
	caller                     []byte
	upn, email, name           []byte
	application, service       []byte
	statusCode                 []byte
	requestBody, statusMessage jx.Raw
	// titled is set if the operation is a title, as "Delete Load Balancer" is, and so has no verb at its end.
	titled bool
}

func (e *entry) readField(d *jx.Decoder, key []byte, depth int) error {
	var f folded
	switch string(f.lower(key)) {
	case "time", "eventtimestamp", "eventtime", "timegenerated", "timestamp", "event_timestamp":
		return text(d, &e.time)
	case "submissiontimestamp", "eventsubmissiontimestamp":
		return text(d, &e.submitted)
	case "operationname", "operation_name":
		return localizable(d, &e.operation)
	case "operationnamevalue", "operationname.value", "operationname_value":
		return text(d, &e.operationValue)
	case "resourceid", "resourceuri", "_resourceid", "resource_id":
		return text(d, &e.resource)
	case "subject":
		return text(d, &e.subject)
	case "source":
		return text(d, &e.source)
	case "alerttargetids":
		return elements(d, func(d *jx.Decoder) error { return text(d, &e.subject) })
	case "authorization", "authorization_d":
		return embedded(d, e.readAuthorization)
	case "resulttype", "status", "activitystatus", "activitystatusvalue", "status.value", "status_value":
		return e.readStatus(d)
	case "resultsignature":
		return text(d, &e.signature)
	case "eventtype", "type":
		return text(d, &e.eventType)
	case "category", "categoryvalue", "eventsource", "category.value", "category_value":
		return localizable(d, &e.category)
	case "correlationid", "correlation_id":
		return text(d, &e.correlation)
	case "caller":
		return text(d, &e.caller)
	case "claims", "claims_d":
		return embedded(d, e.readClaim)
	case "properties", "properties_d":
		return embedded(d, e.readProperty)
	case "identity", "data", "essentials", "alertcontext", "context", "activitylog":
		if depth < maxNesting {
			return embedded(d, func(d *jx.Decoder, key []byte) error { return e.readField(d, key, depth+1) })
		}
	}
	return d.Skip()
}

// readStatus keeps a status that it knows over one that it does not: a legacy
// alert has its own "Activated" beside the record's.
func (e *entry) readStatus(d *jx.Decoder) error {
	var status []byte
	err := localizable(d, &status)
	if e.status == nil || parseStatus(status) != "" {
		e.status = status
	}
	return err
}

func (e *entry) readAuthorization(d *jx.Decoder, key []byte) error {
	if string(key) == "scope" {
		return text(d, &e.scope)
	}
	return d.Skip()
}

func (e *entry) readClaim(d *jx.Decoder, key []byte) error {
	const soap = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/"
	switch string(key) {
	case soap + "upn", "upn":
		return text(d, &e.upn)
	case soap + "emailaddress", "email":
		return text(d, &e.email)
	case soap + "name", "unique_name", "preferred_username":
		return text(d, &e.name)
	case "appid", "azp":
		return text(d, &e.application)
	case soap + "spn":
		return text(d, &e.service)
	}
	return d.Skip()
}

func (e *entry) readProperty(d *jx.Decoder, key []byte) error {
	var f folded
	switch string(f.lower(key)) {
	case "eventcategory":
		return text(d, &e.eventCategory)
	case "entity":
		return text(d, &e.entity)
	case "statuscode":
		return text(d, &e.statusCode)
	case "requestbody":
		return deferred(d, &e.requestBody)
	case "statusmessage":
		return deferred(d, &e.statusMessage)
	}
	return d.Skip()
}

// first returns the first value that is not blank, trimmed.
func first(values ...[]byte) []byte {
	for _, value := range values {
		if value = bytes.TrimSpace(value); len(value) > 0 {
			return value
		}
	}
	return nil
}
