package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

// longestSilence is when a stream that has missed its keep-alives counts as dead.
const longestSilence = 3 * api.KeepAlive

// Watcher is told what [Client.Watch] sees. An error from it ends the watch.
type Watcher struct {
	// Started is called once, when nothing more can be missed. It is the moment to list.
	Started    func() error
	Transition func(model.Transition) error
	// Logger is told of a lost connection, and of its return.
	Logger *slog.Logger
}

type watch struct {
	*Client
	Watcher
	// position is the last event's id. It is empty until the first connection.
	position string
	lost     bool
	pause    *backoff.ExponentialBackOff
}

// Watch follows transitions until ctx ends. Once it has connected, it connects
// again for as long as the daemon is unreachable, and resumes where it was.
func (c *Client) Watch(ctx context.Context, watcher Watcher) error {
	w := &watch{Client: c, Watcher: watcher, pause: backoff.NewExponentialBackOff()}
	w.pause.MaxInterval = 10 * time.Second
	for {
		err := w.follow(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if w.position == "" || !errors.Is(err, ErrUnreachable) {
			return err
		}
		if !w.lost {
			w.lost = true
			w.Logger.Warn("lost the daemon; trying again", "error", err)
		}
		select {
		case <-time.After(w.pause.NextBackOff()):
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *watch) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silent := time.AfterFunc(longestSilence, cancel)
	defer silent.Stop()
	response, err := w.send(ctx, http.MethodGet, "/events?after="+url.QueryEscape(w.position), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if w.lost {
		w.lost = false
		w.Logger.Info("following the daemon again")
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, largestResponse)
	var id, data string
	for lines.Scan() {
		silent.Reset(longestSilence)
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "id":
			id = value
		case "data":
			data = value
		case "":
			// Only a blank line ends an event, so one that was cut short is sent again.
			if value != "" || id == "" {
				continue
			}
			if err := w.take(id, data); err != nil {
				return err
			}
			id, data = "", ""
		}
	}
	return w.unreachable(cmp.Or(lines.Err(), io.EOF))
}

func (w *watch) take(id, data string) error {
	w.pause.Reset()
	if w.position == "" {
		if err := w.Started(); err != nil {
			return err
		}
	}
	if w.position = id; data == "" {
		return nil
	}
	var transition model.Transition
	if err := json.Unmarshal([]byte(data), &transition); err != nil {
		return fmt.Errorf("event %s is no transition: %w", model.Printable(id), err)
	}
	return w.Transition(transition)
}
