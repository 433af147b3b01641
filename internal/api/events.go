package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/watcherd/watcherd/model"
)

const (
	// KeepAlive is the longest that an event stream stays silent. Proxies cut idle connections after 30 s or more.
	KeepAlive = 15 * time.Second

	mostStreams = 100
	// pollInterval bounds how late another replica's commit is seen.
	pollInterval = time.Second
	// writeTimeout is how long a client may leave events unread before it loses its stream.
	writeTimeout   = 30 * time.Second
	eventsPerWrite = 100
)

type eventsRequest struct {
	LastEventID string `header:"Last-Event-ID" doc:"The id of the last event seen. 0 replays all that is kept. Default: only what happens from now on."`
	After       string `query:"after" doc:"The same, for clients that cannot set a header. The header wins."`
}

func (s server) addEvents(routes huma.API) {
	transition := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[model.Transition](), true, "")
	huma.Register(routes, huma.Operation{
		OperationID: "stream-events", Method: http.MethodGet, Path: "/api/v1/events", Summary: "Follow transitions as server-sent events",
		Errors: []int{http.StatusUnprocessableEntity, http.StatusTooManyRequests, http.StatusServiceUnavailable},
		Responses: map[string]*huma.Response{"200": {
			Description: "The data of each event is one transition.",
			Content:     map[string]*huma.MediaType{"text/event-stream": {Schema: transition}},
		}},
	}, s.streamEvents)
}

func (s server) streamEvents(ctx context.Context, r *eventsRequest) (*huma.StreamResponse, error) {
	position, err := s.Store.Position(ctx)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	// An id with no data fires no event, and lets a client resume though it has seen none.
	greeting := fmt.Sprintf("id: %d\n\n", position)
	if given := cmp.Or(r.LastEventID, r.After); given != "" {
		seen, err := strconv.ParseInt(given, 10, 64)
		if err != nil || seen < 0 {
			return nil, huma.Error422UnprocessableEntity("Last-Event-ID must be the id of an earlier event, or 0")
		}
		if seen > position {
			// The id is from a store that has since been replaced, so all of this one is news.
			seen = 0
		}
		position, greeting = seen, ": resumed\n\n"
	}
	return &huma.StreamResponse{Body: func(h huma.Context) {
		request, w := humago.Unwrap(h)
		select {
		case s.streams <- struct{}{}:
			defer func() { <-s.streams }()
		default:
			w.Header().Set("Retry-After", "10")
			writeProblem(w, http.StatusTooManyRequests, fmt.Sprintf("%d event streams are open already", mostStreams))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		if request.Method != http.MethodHead && send(w, []byte(greeting)) {
			s.follow(ctx, w, position)
		}
	}}, nil
}

// follow ends on any failure. The client then resumes from its last id, and loses nothing.
func (s server) follow(ctx context.Context, w http.ResponseWriter, position int64) {
	poll, keepAlive := time.NewTicker(pollInterval), time.NewTicker(KeepAlive)
	defer poll.Stop()
	defer keepAlive.Stop()
	for {
		committed := s.Committed.next()
		events, last, err := s.eventsAfter(ctx, position)
		if err != nil {
			_ = s.failure(ctx, err)
			return
		}
		if position = last; len(events) > 0 {
			if !send(w, events) {
				return
			}
			continue
		}
		select {
		case <-committed:
		case <-poll.C:
		case <-keepAlive.C:
			if !send(w, []byte(": keep-alive\n\n")) {
				return
			}
		case <-ctx.Done():
			return
		case <-s.Stopping:
			return
		}
	}
}

func (s server) eventsAfter(ctx context.Context, position int64) (events []byte, last int64, err error) {
	entries, err := s.Store.Transitions(ctx, position, eventsPerWrite)
	if err != nil {
		return nil, 0, err
	}
	var text bytes.Buffer
	for _, entry := range entries {
		data, err := json.Marshal(entry.Transition)
		if err != nil {
			return nil, 0, err
		}
		position = entry.Position
		fmt.Fprintf(&text, "id: %d\ndata: %s\n\n", position, data)
	}
	return text.Bytes(), position, nil
}

// send replaces the server's deadline for the whole response with one for this write.
func send(w http.ResponseWriter, text []byte) bool {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	_, err := w.Write(text)
	return err == nil && control.Flush() == nil
}
