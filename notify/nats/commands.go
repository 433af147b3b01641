package nats

import (
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
)

// addCommand is the command that makes the stream.
func (s *Sender) addCommand(limits streamLimits) string {
	words := []string{"add", s.streamName(), "--subjects", s.subjects(), "--dupe-window", s.options.DuplicateWindow.String()}
	size := s.options.MaxBytes
	if size == 0 && limits.sizeRequired {
		size = limits.suggestedSize()
	}
	if size > 0 {
		words = append(words, "--max-bytes", strconv.FormatInt(size, 10))
	}
	return s.streamCommand(append(words, "--defaults")...)
}

// editCommand is the command that makes a stream take watcherd's subjects too.
// It repeats the stream's own, because --subjects replaces the list.
func (s *Sender) editCommand(stream jetstream.StreamConfig) string {
	// The server refuses subjects that overlap, so those that watcherd's filter covers are left out.
	kept := slices.DeleteFunc(slices.Clone(stream.Subjects), func(filter string) bool {
		return strings.HasPrefix(filter, s.options.SubjectPrefix+".")
	})
	for _, filter := range kept {
		// The command would split a subject at a comma.
		if s.takesSome(filter) || strings.Contains(filter, ",") {
			return "Use another stream and subject_prefix, or edit the stream by hand: no command can add " + s.subjects() + " and keep " + model.Printable(filter) + "."
		}
	}
	return s.streamCommand("edit", stream.Name, "--subjects", strings.Join(slices.Insert(kept, 0, s.subjects()), ","))
}

func (s *Sender) streamCommand(words ...string) string {
	if s.options.Domain != "" {
		words = append(words, "--js-domain", s.options.Domain)
	}
	return model.Command(append([]string{"nats", "stream"}, words...)...)
}

// takesSome reports whether a filter takes any subject under the prefix.
func (s *Sender) takesSome(filter string) bool {
	parts := strings.Split(filter, ".")
	prefix := strings.Split(s.options.SubjectPrefix, ".")
	for i, token := range prefix[:min(len(prefix), len(parts))] {
		if parts[i] != "*" && parts[i] != token {
			return parts[i] == ">"
		}
	}
	return len(parts) > len(prefix)
}

// takesAll reports whether a filter takes every subject that is published.
func (s *Sender) takesAll(filter string) bool {
	tokens := strings.Split(s.options.SubjectPrefix+".*.*", ".")
	parts := strings.Split(filter, ".")
	for i, part := range parts {
		if i >= len(tokens) || part != ">" && part != "*" && part != tokens[i] {
			return false
		}
	}
	return len(parts) == len(tokens) || parts[len(parts)-1] == ">"
}
