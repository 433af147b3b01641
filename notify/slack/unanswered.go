package slack

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

const (
	answerTimeout = 10 * time.Second
	// slowAnswerTimeout is for a repeated post. It is long, because another timeout could lead to a third copy.
	slowAnswerTimeout = 50 * time.Second
	mostCopies        = 2
	// copyPause is the wait before a try beyond mostCopies. Slack may have posted none, so the alert is not dropped.
	copyPause = 10 * time.Minute
	// copyMemory is how long a subject's count is kept after its last try.
	copyMemory = time.Hour
)

var errMaybePosted = errors.New("slack: no answer to a message that it may have taken twice; waiting before trying again")

// unanswered counts, by subject, the posts that reached Slack and timed out. Each may have been posted.
type unanswered struct {
	mu    sync.Mutex
	tries map[string]tries
}

type tries struct {
	count int
	last  time.Time
	// down says that Slack has since answered nothing at all.
	down bool
}

func (u *unanswered) get(subject string) tries {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.tries[subject]
}

func (u *unanswered) set(subject string, t tries) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.tries, func(_ string, other tries) bool { return t.last.Sub(other.last) > copyMemory })
	if u.tries[subject] = t; t.count == 0 {
		delete(u.tries, subject)
	}
}

// publish makes a request that notifies people. It refuses if earlier tries may already have posted the message twice.
func (s *Sender) publish(ctx context.Context, subject string, post func(context.Context) error) error {
	t, timeout := s.unanswered.get(subject), answerTimeout
	if t.count > 0 {
		// If Slack answers nothing at all it is down, not slow. Wait for it, and then allow one more try.
		if err := s.checkAnswers(ctx, t); err != nil {
			s.unanswered.set(subject, tries{count: 1, last: s.options.Now(), down: true})
			return err
		}
		if t.count >= mostCopies && s.options.Now().Sub(t.last) < copyPause {
			return errMaybePosted
		}
		timeout = slowAnswerTimeout
	}
	var written atomic.Bool
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := post(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) { written.Store(info.Err == nil) },
	}))
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() && written.Load() || errors.Is(err, errGatewayTimeout) {
		s.unanswered.set(subject, tries{count: t.count + 1, last: s.options.Now()})
	} else if err == nil {
		s.unanswered.set(subject, tries{})
	}
	return err
}

// checkAnswers makes a request that posts nothing.
func (s *Sender) checkAnswers(ctx context.Context, t tries) (err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if s.options.Token != "" {
		if _, err = s.api.AuthTestContext(ctx); err != nil {
			err = classify(err)
		}
	} else if t.count >= mostCopies || t.down {
		// A webhook can be tested only by posting an empty message, so do that as late as possible.
		err = s.postWebhook(ctx, message{})
	}
	if err == nil || codeOf(err) != "" {
		return nil
	}
	return err
}
