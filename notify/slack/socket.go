package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/watcherd/watcherd/model"
)

// The buttons' action ids. Old messages keep them, so they must not change.
const (
	acknowledge       = "acknowledge"
	acknowledgeListed = "acknowledge_listed"
	acknowledgeStorm  = "acknowledge_storm"
	silenceHour       = "silence_1h"
	silenceDay        = "silence_24h"
)

const (
	// statusTimeout leaves time to answer within Slack's 3 s.
	statusTimeout = 2500 * time.Millisecond
	// actionTimeout is long enough to acknowledge a storm of thousands.
	actionTimeout = 2 * time.Minute
	// mostPresses bounds the presses that wait their turn.
	mostPresses = 100
	// refusedPause is the wait after Slack has refused the app token.
	refusedPause = time.Minute
)

// Store is what the buttons and the command need of the store.
type Store interface {
	Alert(ctx context.Context, incident string) (model.Alert, error)
	OpenAlerts(ctx context.Context, limit int) ([]model.Alert, error)
	Storm(ctx context.Context, id string) (model.Storm, error)
	Acknowledge(ctx context.Context, incident, by string) (model.Acknowledgement, error)
	AddSilence(ctx context.Context, s model.Silence) (model.Silence, error)
	Silences(ctx context.Context, expiringAfter time.Time) ([]model.Silence, error)
}

// Listen serves the app's buttons and its command over Socket Mode until ctx
// ends, and calls changed after each write. It needs [Options.AppToken]. One
// listener serves all of an app's channels. A lost connection is made again.
func (s *Sender) Listen(ctx context.Context, store Store, changed func()) {
	l := &listener{Sender: s, store: store, changed: changed, client: socketmode.New(s.api), presses: make(chan slackgo.InteractionCallback, mostPresses)}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { l.connect(ctx) })
	running.Go(func() { l.handlePresses(ctx) })
	for {
		select {
		case event := <-l.client.Events:
			l.handle(ctx, event)
		case <-ctx.Done():
			return
		}
	}
}

type listener struct {
	*Sender
	store   Store
	changed func()
	client  *socketmode.Client
	// presses are handled in another goroutine, so that a slow one delays no confirmation to Slack.
	presses chan slackgo.InteractionCallback
	// connected is nil until the first attempt has ended.
	connected *bool
}

// connect restarts the client, which gives up when the token is refused.
func (l *listener) connect(ctx context.Context) {
	for {
		err := l.client.RunContext(ctx)
		if ctx.Err() != nil {
			return
		}
		if answer, ok := errors.AsType[slackgo.SlackErrorResponse](err); ok {
			err = refusal{answer.Err, "configure an app token with the connections:write scope"}
		}
		l.options.Logger.Error("Slack refuses Socket Mode, so buttons and the command do not work; alerts still go out", "error", err)
		select {
		case <-time.After(refusedPause):
		case <-ctx.Done():
			return
		}
	}
}

func (l *listener) handle(ctx context.Context, event socketmode.Event) {
	switch data := event.Data.(type) {
	case *socketmode.ConnectedEvent:
		if l.connected == nil || !*l.connected {
			l.options.Logger.Info("listening for Slack's buttons and command")
		}
		l.connected = new(true)
	case *slackgo.ConnectionErrorEvent:
		if l.connected == nil || *l.connected {
			l.options.Logger.Warn("cannot open Socket Mode; will try again", "error", classify(data.ErrorObj))
		}
		l.connected = new(false)
	case slackgo.SlashCommand:
		l.confirm(ctx, socketmode.Response{EnvelopeID: event.Request.EnvelopeID, Payload: l.answer(ctx, data)})
	case slackgo.InteractionCallback:
		select {
		case l.presses <- data:
			l.confirm(ctx, socketmode.Response{EnvelopeID: event.Request.EnvelopeID})
		default:
			// Left unconfirmed, the press shows as failed in Slack.
		}
	default:
		if event.Request != nil && event.Request.EnvelopeID != "" {
			l.confirm(ctx, socketmode.Response{EnvelopeID: event.Request.EnvelopeID})
		}
	}
}

func (l *listener) confirm(ctx context.Context, response socketmode.Response) {
	if err := l.client.SendCtx(ctx, response); err != nil && ctx.Err() == nil {
		l.options.Logger.Warn("cannot answer Slack", "error", err)
	}
}

// answer is seen only by whoever asked.
func (l *listener) answer(ctx context.Context, command slackgo.SlashCommand) message {
	render := l.renderer(receipt{})
	if text := strings.TrimSpace(command.Text); text != "" && !strings.EqualFold(text, "status") {
		return render.note(fit(command.Command, maxName) + " status lists the open alerts.")
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	now := l.options.Now()
	open, err := l.store.OpenAlerts(ctx, model.MaxLimit)
	silences, silencesErr := l.store.Silences(ctx, now)
	if err := cmp.Or(err, silencesErr); err != nil {
		l.options.Logger.Error("cannot read the status for Slack", "error", err)
		return render.note("watcherd cannot read its store just now.")
	}
	return render.status(open, len(slices.DeleteFunc(silences, func(s model.Silence) bool { return !s.Active(now) })))
}

func (l *listener) handlePresses(ctx context.Context) {
	for {
		select {
		case press := <-l.presses:
			for _, action := range press.ActionCallback.BlockActions {
				l.handlePress(ctx, press, action)
			}
		case <-ctx.Done():
			return
		}
	}
}

// handlePress applies a press. It tells the user the result, unless the edited message will show it.
func (l *listener) handlePress(ctx context.Context, press slackgo.InteractionCallback, action *slackgo.BlockAction) {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	who := fit(cmp.Or(press.User.Name, press.User.ID), 40)
	err := l.apply(ctx, action, who)
	l.changed()
	var outcome string
	switch {
	case errors.Is(err, model.ErrInvalid):
		outcome = "That was not done: " + fit(err.Error(), maxSummary)
	case errors.Is(err, model.ErrNotFound):
		outcome = "watcherd no longer knows that alert."
	case err != nil:
		l.options.Logger.Error("cannot record a press of a button", "error", err)
		outcome = "watcherd could not record that. Please try again."
	case action.ActionID == acknowledgeListed:
		outcome = "Acknowledged."
	default:
		return
	}
	if _, err := l.api.PostEphemeralContext(ctx, press.Channel.ID, press.User.ID, slackgo.MsgOptionText(escape(outcome), false)); err != nil {
		l.options.Logger.Warn("cannot answer a press of a button", "error", classify(err))
	}
}

func (l *listener) apply(ctx context.Context, action *slackgo.BlockAction, who string) error {
	switch action.ActionID {
	case acknowledge:
		_, err := l.store.Acknowledge(ctx, action.Value, who)
		return err
	case acknowledgeListed:
		return l.acknowledgeAll(ctx, strings.Fields(action.Value), who)
	case acknowledgeStorm:
		storm, err := l.store.Storm(ctx, action.Value)
		var incidents []string
		for _, m := range where(storm.Members, model.StormMember.Open) {
			incidents = append(incidents, m.Incident)
		}
		return cmp.Or(err, l.acknowledgeAll(ctx, incidents, who))
	case silenceHour:
		return l.silence(ctx, action.Value, who, time.Hour)
	case silenceDay:
		return l.silence(ctx, action.Value, who, 24*time.Hour)
	}
	return fmt.Errorf("%w: watcherd has no such button", model.ErrInvalid)
}

// acknowledgeAll skips those that have ended meanwhile.
func (l *listener) acknowledgeAll(ctx context.Context, incidents []string, who string) error {
	for _, incident := range incidents {
		_, err := l.store.Acknowledge(ctx, incident, who)
		if err != nil && !errors.Is(err, model.ErrInvalid) && !errors.Is(err, model.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (l *listener) silence(ctx context.Context, incident, who string, length time.Duration) error {
	// This also keeps a value from being taken for a pattern.
	if _, err := l.store.Alert(ctx, incident); err != nil {
		return err
	}
	_, err := l.store.AddSilence(ctx, model.Silence{
		Matchers: model.Matcher{Incident: incident}, Author: who, Reason: "silenced from Slack", Expires: l.options.Now().Add(length),
	})
	return err
}
