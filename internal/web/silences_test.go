package web_test

import (
	"html"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/test/apitest"
)

func TestTheFormTakesAMatchersWords(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	site.Commit(apitest.Firing("api", time.Hour))
	for _, test := range []struct {
		words  string
		status int
		want   string
	}{
		{`cluster="prod", namespace=[dev, shop] severity!=info`, 303, "<code>namespace=[dev,shop]</code>"},
		{`tag.owner="Jo Smith"`, 303, "matches 0 firing findings"},
		{`namespace= cluster=prod`, 422, "empty value"},
		{`namespace!=dev test`, 422, "a list for several"},
	} {
		form := url.Values{"matchers": {test.words}, "author": {"on-call"}, "reason": {"r"}, "duration": {"1h"}}
		answer := site.Do("POST", "/silences", form.Encode())
		page := html.UnescapeString(answer.Body.String() + site.Do("GET", "/silences", "").Body.String())
		if answer.Code != test.status || !strings.Contains(page, test.want) {
			t.Errorf("%s: %d, and the page lacks %q", test.words, answer.Code, test.want)
		}
	}
}
