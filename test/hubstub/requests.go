package hubstub

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/go-amqp"
)

const (
	cbsAddress        = "$cbs"
	managementAddress = "$management"
	keyName           = "listen"
)

// consumerFor returns what takes the messages that a client sends to an address.
func (s *session) consumerFor(address string) (func(*amqp.Message) *condition, *condition) {
	switch address {
	case cbsAddress:
		return s.answering(s.conn.putToken), nil
	case managementAddress:
		return s.answering(s.conn.readProperties), nil
	}
	name, id, pinned := strings.Cut(address, "/Partitions/")
	if !pinned {
		id = "0"
	}
	hub := s.conn.server.hubs[name]
	if hub == nil || hub.partition(id) == nil {
		return nil, errNotFound
	}
	if !s.conn.claims[address] {
		return nil, errUnauthorized
	}
	// Each data section of a producer's batch is one encoded message.
	return func(batch *amqp.Message) *condition {
		for _, section := range batch.Data {
			var message amqp.Message
			if err := message.UnmarshalBinary(section); err != nil {
				return &condition{"amqp:decode-error", err.Error()}
			}
			hub.partition(id).add(time.Now(), message.Data)
		}
		return nil
	}, nil
}

type response struct {
	status      int32
	description string
	body        any
}

// answering sends each request's response on the link that the request names.
func (s *session) answering(answer func(*amqp.Message) response) func(*amqp.Message) *condition {
	return func(request *amqp.Message) *condition {
		for _, l := range s.links {
			if request.Properties == nil || request.Properties.ReplyTo == nil || l.target != *request.Properties.ReplyTo {
				continue
			}
			r := answer(request)
			l.replies = append(l.replies, &amqp.Message{
				Properties:            &amqp.MessageProperties{CorrelationID: request.Properties.MessageID},
				ApplicationProperties: map[string]any{"status-code": r.status, "status-description": r.description},
				Value:                 r.body,
			})
			return nil
		}
		return &condition{"amqp:not-found", "No link has the request's reply-to address."}
	}
}

func property(request *amqp.Message, name string) string {
	value, _ := request.ApplicationProperties[name].(string)
	return value
}

func (c *conn) putToken(request *amqp.Message) response {
	token, _ := request.Value.(string)
	audience, err := url.Parse(property(request, "name"))
	if err != nil || property(request, "operation") != "put-token" {
		return response{status: http.StatusBadRequest, description: "Not a put-token request."}
	}
	if !c.server.accepts(token) {
		// Quoting the token lets a test see that a client keeps it out of its logs.
		return response{status: http.StatusUnauthorized, description: "Unauthorized token: " + token}
	}
	c.claims[strings.TrimPrefix(audience.Path, "/")] = true
	return response{status: http.StatusAccepted}
}

func (s *Server) accepts(token string) bool {
	query, signed := strings.CutPrefix(token, "SharedAccessSignature ")
	if s.refuseTokens || !signed {
		return !s.refuseTokens && token != "" && token == s.options.Token
	}
	// The signature covers the values as they are spelt, still escaped.
	values := map[string]string{}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	mac := hmac.New(sha256.New, []byte(s.key))
	mac.Write([]byte(values["sr"] + "\n" + values["se"]))
	expiry, _ := strconv.ParseInt(values["se"], 10, 64)
	return values["skn"] == keyName && expiry > time.Now().Unix() &&
		values["sig"] == url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

func (c *conn) readProperties(request *amqp.Message) response {
	hub := c.server.hubs[property(request, "name")]
	switch {
	case !c.server.accepts(property(request, "security_token")):
		return response{status: http.StatusUnauthorized, description: "Unauthorized token."}
	case hub == nil:
		return response{status: http.StatusNotFound, description: errNotFound.description}
	case property(request, "type") == "com.microsoft:eventhub":
		ids := make([]string, len(hub.partitions))
		for i := range ids {
			ids[i] = strconv.Itoa(i)
		}
		return response{status: http.StatusOK, body: map[string]any{
			"name": hub.name, "created_at": hub.created, "partition_ids": ids, "georeplication_factor": int32(1),
		}}
	}
	id := property(request, "partition")
	p := hub.partition(id)
	if p == nil || property(request, "type") != "com.microsoft:partition" {
		return response{status: http.StatusBadRequest, description: "No such partition or type."}
	}
	last := len(p.events) - 1
	return response{status: http.StatusOK, body: map[string]any{
		"name":                          hub.name,
		"partition":                     id,
		"begin_sequence_number":         int64(min(p.expired, last)),
		"last_enqueued_sequence_number": int64(last),
		"last_enqueued_offset":          strconv.FormatInt(p.last().offset, 10),
		"last_enqueued_time_utc":        p.last().enqueued,
		"is_partition_empty":            p.expired > last,
	}}
}
