// Package teamsstub stands in for a Teams Workflows webhook. A real workflow
// answers 202 and fails later, unseen, so here what it would fail on fails the test.
package teamsstub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const largestMessage = 28_000

// Server is one workflow.
type Server struct {
	// URL has the signature that the workflow asks for.
	URL string

	mu    sync.Mutex
	cards []string
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Get("sig") != "signature":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json":
			w.WriteHeader(http.StatusBadRequest)
		default:
			body, _ := io.ReadAll(r.Body)
			text, err := read(body)
			if err != nil {
				t.Errorf("the workflow fails: %v", err)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.cards = append(s.cards, text)
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/workflows/1/triggers/manual/paths/invoke?sig=signature"
	return s
}

// Cards returns the text of each, with a line for each block and link.
func (s *Server) Cards() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.cards)
}

func read(body []byte) (string, error) {
	var message struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body          []struct {
					Type, Spacing string
					Inlines       []struct{ Type, Text, Weight, Color, FontType string }
				}
				Actions []struct{ Type, Title, URL string }
			}
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&message); {
	case err != nil:
		return "", err
	case len(body) > largestMessage:
		return "", fmt.Errorf("the message has %d bytes", len(body))
	case message.Type != "message" || len(message.Attachments) != 1 || message.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive":
		return "", errors.New("it is not a message with one card")
	}
	card := message.Attachments[0].Content
	if card.Type != "AdaptiveCard" || card.Version > "1.4" || len(card.Body) == 0 || len(card.Actions) > 6 {
		return "", errors.New("the card cannot be shown")
	}
	var lines []string
	for _, block := range card.Body {
		line := ""
		for _, run := range block.Inlines {
			if block.Type != "RichTextBlock" || run.Type != "TextRun" || run.Text == "" || regexp.MustCompile(`\{\{(DATE|TIME)\(`).MatchString(run.Text) {
				return "", fmt.Errorf("%+v would not be shown as plain text", block)
			}
			line += run.Text
		}
		lines = append(lines, line)
	}
	for _, action := range card.Actions {
		if action.Type != "Action.OpenUrl" || !strings.HasPrefix(action.URL, "http") {
			return "", fmt.Errorf("%+v is not a link", action)
		}
		lines = append(lines, action.Title+" <"+action.URL+">")
	}
	return strings.Join(lines, "\n"), nil
}
