package config

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (c Config) check(r *report) {
	c.checkListen(r)
	if c.Store == "" {
		r.add("store", "must be the path of a SQLite file")
	} else if strings.Contains(c.Store, "://") {
		r.add("store", "must be the path of a SQLite file; this version supports no other database")
	}
	r.match("installation", c.Installation, `[a-z0-9][a-z0-9-]{0,62}`, "lower-case letters, digits and dashes")
	if c.Retention < c.Graces.Event {
		r.add("retention", fmt.Sprintf("must be at least graces.event (%s), or changes would be forgotten too soon", c.Graces.Event))
	}
	r.schedule("schedules.sweep", c.Schedules.Sweep)
	r.schedule("schedules.retention", c.Schedules.Retention)
	r.filters("watch.include", c.Watch.Include)
	r.filters("watch.exclude", c.Watch.Exclude)
	c.Sources.check(r)
	if c.Notify.Slack != nil {
		c.Notify.Slack.check(r)
	}
	if c.Notify.NATS != nil {
		c.Notify.NATS.check(r)
	}
}

func (c Config) checkListen(r *report) {
	host, port, err := net.SplitHostPort(c.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		r.add("listen", fmt.Sprintf("%q is not an address such as 127.0.0.1:8080", c.Listen))
	} else if !isLoopback(host) && c.API.Token == "" {
		r.add("listen", "is not a loopback address, so api.token is required")
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (s Slack) check(r *report) {
	switch {
	case (s.Token == "") == (s.WebhookURL == ""):
		r.add("notify.slack", "needs either token or webhook_url")
	case s.Token != "" && s.Channel == "":
		r.add("notify.slack.channel", `is required with a token; quote a name that starts with #, as in "#deploys"`)
	}
	r.httpURL("notify.slack.webhook_url", string(s.WebhookURL))
	r.httpURL("notify.slack.api_url", s.APIURL)
}

func (n NATS) check(r *report) {
	if n.URL == "" {
		r.add("notify.nats.url", "is required")
	}
	if (n.User == "") != (n.Password == "") {
		r.add("notify.nats", "user and password go together")
	}
	if n.Stream != "" {
		r.match("notify.nats.stream", n.Stream, `[\w-]+`, "letters, digits, dashes and underscores")
	}
	if n.SubjectPrefix != "" {
		r.match("notify.nats.subject_prefix", n.SubjectPrefix, `[\w-]+(\.[\w-]+)*`, "words joined by dots")
	}
	r.fileExists("notify.nats.credentials_file", n.CredentialsFile)
	r.fileExists("notify.nats.ca_file", n.CAFile)
}

func (r *report) match(key, value, pattern, description string) {
	if !regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(value) {
		r.add(key, fmt.Sprintf("%q must be %s", value, description))
	}
}

func (r *report) oneOf(key, value string, valid ...string) {
	if value != "" && !slices.Contains(valid, value) {
		r.add(key, fmt.Sprintf("%q is not one of %s", value, strings.Join(valid, ", ")))
	}
}

// httpURL does not quote the value, since a webhook's URL is its secret.
func (r *report) httpURL(key, value string) {
	if value == "" {
		return
	}
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		r.add(key, "must be an http or https URL")
	}
}

func (r *report) fileExists(key, path string) {
	if _, err := os.Stat(path); path != "" && err != nil {
		r.add(key, err.Error())
	}
}

func (r *report) schedule(key string, schedule Schedule) {
	if _, err := schedule.Parse(); err != nil {
		r.add(key, err.Error())
	}
}

func (r *report) filters(key string, filters []Filter) {
	for i, filter := range filters {
		if filter.empty() {
			r.add(fmt.Sprintf("%s[%d]", key, i), "has no key, so it would match everything")
		}
	}
}
