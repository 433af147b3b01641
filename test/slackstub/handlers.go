package slackstub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// request is what the API's forms and a webhook's JSON have in common.
type request struct {
	method, channel, ts, threadTS, text, blocks string
	broadcast                                   bool
	// parseNames says that a bare @channel in the text is a mention.
	parseNames bool
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	in := request{
		method:    r.PathValue("method"),
		channel:   r.PostFormValue("channel"),
		ts:        r.PostFormValue("ts"),
		threadTS:  r.PostFormValue("thread_ts"),
		text:      r.PostFormValue("text"),
		blocks:    r.PostFormValue("blocks"),
		broadcast: r.PostFormValue("reply_broadcast") == "true",
	}
	parse := r.PostFormValue("parse")
	in.parseNames = parse == "full" || parse == "" && in.method == Update || slices.Contains([]string{"1", "true"}, r.PostFormValue("link_names"))
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token"))
	s.serve(w, in, func() (Message, string) {
		switch {
		case token == "":
			return Message{}, "not_authed"
		case in.method == Connect:
			return s.openConnection(token)
		case token != Token:
			return Message{}, "invalid_auth"
		case in.method == Post:
			return s.post(in)
		case in.method == Update:
			return s.edit(in)
		case in.method == Ephemeral:
			return s.whisper(in, r.PostFormValue("user"))
		case in.method == Lookup && strings.EqualFold(r.PostFormValue("email"), UserEmail):
			return Message{result: result{User: &user{UserID}}}, ""
		case in.method == Lookup:
			return Message{}, "users_not_found"
		}
		return Message{}, "unknown_method"
	})
}

func (s *Server) serveWebhook(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Text   string
		Blocks json.RawMessage
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	in := request{method: Webhook, channel: Channel, text: body.Text, blocks: string(body.Blocks)}
	s.serve(w, in, func() (Message, string) {
		switch {
		case r.URL.Path != webhookPath:
			return Message{}, "no_service"
		case err != nil, r.Header.Get("Content-Type") != "application/json":
			return Message{}, "invalid_payload"
		}
		return s.post(in)
	})
}

// serve calls apply, which returns a message or an error code, unless a fault comes first.
func (s *Server) serve(w http.ResponseWriter, in request, apply func() (Message, string)) {
	s.update(func() { s.serveLocked(w, in, apply) })
}

func (s *Server) serveLocked(w http.ResponseWriter, in request, apply func() (Message, string)) {
	s.calls[in.method]++
	fault := s.takeFault(in)
	if fault == nil {
		m, code := apply()
		answer(w, in.method, 0, code, m)
		return
	}
	if fault.Applied {
		apply()
	}
	switch {
	case fault.Hangup:
		panic(http.ErrAbortHandler)
	case fault.RetryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		answer(w, in.method, http.StatusTooManyRequests, "ratelimited", Message{})
	default:
		answer(w, in.method, fault.Status, fault.Code, Message{})
	}
}

func (s *Server) takeFault(in request) *Fault {
	if time.Since(s.lastCall[in.method]) < s.interval {
		return &Fault{RetryAfter: int(s.interval/time.Second) + 1}
	}
	s.lastCall[in.method] = time.Now()
	for i, f := range s.faults {
		if f.Method != "" && f.Method != in.method || !strings.Contains(in.text, f.Containing) || f.Replies && in.threadTS == "" {
			continue
		}
		if f.Times--; f.Times == 0 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return f
	}
	return nil
}

// answer reports success if m has a ts or a result.
func answer(w http.ResponseWriter, method string, status int, code string, m Message) {
	if method != Webhook {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		_ = json.NewEncoder(w).Encode(struct {
			OK      bool   `json:"ok"`
			Error   string `json:"error,omitempty"`
			Channel string `json:"channel,omitempty"`
			TS      string `json:"ts,omitempty"`
			result
		}{m.TS != "" || m.result != result{}, code, m.Channel, m.TS, m.result})
		return
	}
	if m.TS != "" {
		status, code = http.StatusOK, "ok"
	}
	statuses := map[string]int{"action_prohibited": 403, "no_service": 404, "channel_not_found": 404, "channel_is_archived": 410}
	w.WriteHeader(cmp.Or(status, statuses[code], http.StatusBadRequest))
	_, _ = io.WriteString(w, code)
}

func (s *Server) post(in request) (Message, string) {
	channel := ChannelID
	switch in.channel {
	case Channel, strings.TrimPrefix(Channel, "#"), ChannelID:
	case TeamChannel, strings.TrimPrefix(TeamChannel, "#"), TeamChannelID:
		channel = TeamChannelID
	case ForeignChannel:
		return Message{}, "not_in_channel"
	case ArchivedChannel:
		return Message{}, "is_archived"
	default:
		return Message{}, "channel_not_found"
	}
	if in.threadTS != "" && s.find(channel, in.threadTS) < 0 {
		return Message{}, "thread_not_found"
	}
	m, code := read(in)
	if code != "" {
		return Message{}, code
	}
	s.posted++
	m.Channel, m.TS, m.ThreadTS, m.Broadcast = channel, fmt.Sprintf("1700000000.%06d", s.posted), in.threadTS, in.broadcast
	s.messages, s.notified = append(s.messages, m), append(s.notified, Notification{m, time.Now()})
	return m, ""
}

func (s *Server) whisper(in request, to string) (Message, string) {
	m, code := read(in)
	switch {
	case in.channel != ChannelID && in.channel != TeamChannelID:
		return Message{}, "channel_not_found"
	case to != UserID:
		return Message{}, "user_not_in_channel"
	case code != "":
		return Message{}, code
	}
	s.whispers = append(s.whispers, m)
	return Message{result: result{MessageTS: "1700000000.999999"}}, ""
}

func (s *Server) edit(in request) (Message, string) {
	i := s.find(in.channel, in.ts)
	switch {
	case in.channel != ChannelID && in.channel != TeamChannelID:
		// Unlike a post, an edit does not take a channel's name.
		return Message{}, "channel_not_found"
	case i < 0:
		return Message{}, "message_not_found"
	case utf8.RuneCountInString(in.text) > 4000:
		return Message{}, "msg_too_long"
	}
	m, code := read(in)
	if code != "" {
		return Message{}, code
	}
	old := s.messages[i]
	m.Channel, m.TS, m.ThreadTS, m.Broadcast, m.Edits = old.Channel, old.TS, old.ThreadTS, old.Broadcast, old.Edits+1
	s.messages[i] = m
	return m, ""
}

func (s *Server) find(channel, ts string) int {
	return slices.IndexFunc(s.messages, func(m Message) bool { return m.Channel == channel && m.TS == ts })
}
