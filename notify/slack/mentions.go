package slack

import (
	"context"
	"errors"
	"net/mail"
	"regexp"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
)

const (
	// lookupTimeout is short, since the alert waits meanwhile.
	lookupTimeout = 2 * time.Second
	lookupPause   = 10 * time.Minute
)

// mention is who made a change, as Slack knows them.
type mention struct {
	// For holds the names that were looked up. ID is empty if none is known.
	For string `json:"for"`
	ID  string `json:"id,omitempty"`
}

// IsMention reports whether text can be a value of [Options.Mentions].
func IsMention(text string) bool { return IsID(text) || isEmail(text) }

// IsID reports whether text is the id of a member or of a user group.
func IsID(text string) bool { return regexp.MustCompile(`^[UWS][A-Z0-9]{2,30}$`).MatchString(text) }

func isEmail(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text && len(text) <= 254
}

// author finds whom to mention: the person who started the pipeline, or else the identity
// that it ran as. If a look-up fails, the alert goes out without the mention.
func (s *Sender) author(ctx context.Context, c *model.Attribution, known mention) mention {
	if c == nil {
		return mention{}
	}
	found := mention{For: c.TriggeredBy + "\n" + c.Actor}
	if found.For == known.For {
		return known
	}
	for _, name := range []string{c.TriggeredBy, c.Actor} {
		mapped, ok := s.mentions[strings.ToLower(name)]
		switch {
		case IsID(mapped):
			found.ID = mapped
		case ok:
			found.ID, ok = s.lookUp(ctx, mapped)
		case isEmail(name):
			found.ID, ok = s.lookUp(ctx, name)
		default:
			continue
		}
		if !ok {
			// So that the alert's next change tries again.
			found.For = ""
		}
		if found.ID != "" {
			break
		}
	}
	return found
}

// lookUp reports whether the answer is final.
func (s *Sender) lookUp(ctx context.Context, email string) (id string, final bool) {
	if s.options.NoLookup || s.options.Token == "" {
		return "", true
	}
	if until := s.lookupsResume.Load(); until != nil && s.options.Now().Before(*until) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	user, err := s.api.GetUserByEmailContext(ctx, email)
	answer, _ := errors.AsType[slackgo.SlackErrorResponse](err)
	switch {
	case err == nil && !user.Deleted && IsID(user.ID):
		return user.ID, true
	case err == nil, answer.Err == "users_not_found":
		return "", true
	case answer.Err == "missing_scope":
		err = refusal{answer.Err, "give the app the users:read and users:read.email scopes, or turn the look-up off"}
	default:
		err = classify(err)
	}
	s.lookupsResume.Store(new(s.options.Now().Add(lookupPause)))
	s.options.Logger.Warn("cannot look up an author by e-mail; alerts go out without that mention", "error", err)
	return "", false
}
