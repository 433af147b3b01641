package config

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/util/cafile"
	"github.com/watcherd/watcherd/util/httpurl"
)

const (
	namePattern     = `[a-z0-9][a-z0-9-]{0,62}`
	nameDescription = "lower-case letters, digits and dashes"
)

func (c Config) check(r *report) {
	c.checkListen(r)
	c.API.check(r)
	r.addError("store", store.CheckPath(string(c.Store)))
	if _, ok := hostOf(c.OpsListen); c.OpsListen != "" && !ok {
		r.add("ops_listen", fmt.Sprintf("%q is not an address such as :9090", c.OpsListen))
	}
	if c.Lease < 2*time.Second {
		r.add("lease", "must be at least 2s")
	}
	r.httpURL("heartbeat.url", string(c.Heartbeat.URL))
	r.match("installation", c.Installation, namePattern, nameDescription)
	if c.Retention < c.Graces.Event {
		r.add("retention", fmt.Sprintf("must be at least graces.event (%s), or changes would be forgotten too soon", c.Graces.Event))
	}
	r.schedule("schedules.sweep", c.Schedules.Sweep)
	r.schedule("schedules.retention", c.Schedules.Retention)
	r.filters("watch.include", c.Watch.Include)
	r.filters("watch.exclude", c.Watch.Exclude)
	c.checkPolicies(r)
	c.checkRules(r)
	c.Sources.check(r)
	c.Notify.check(r)
	r.httpURL("external_url", c.ExternalURL)
}

func (c Config) checkListen(r *report) {
	if host, ok := hostOf(c.Listen); !ok {
		r.add("listen", fmt.Sprintf("%q is not an address such as 127.0.0.1:8080", c.Listen))
	} else if !isLoopback(host) && c.API.Token == "" && !c.API.GuardedElsewhere {
		r.add("listen", "is not a loopback address, so api.token is required, unless api.guarded_elsewhere says that something else checks callers")
	}
}

func hostOf(address string) (host string, ok bool) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return host, err == nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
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
	if value != "" && !httpurl.Valid(value) {
		r.add(key, "must be an http or https URL")
	}
}

func (r *report) fileExists(key, path string) {
	if path == "" {
		return
	}
	if info, err := os.Stat(path); err != nil {
		r.add(key, err.Error())
	} else if info.IsDir() {
		r.add(key, path+" is a folder")
	}
}

func (r *report) caFile(key, path string) {
	_, err := cafile.Load(path)
	r.addError(key, err)
}

func (r *report) keyPair(key, certFile, keyFile string) {
	if certFile == "" || keyFile == "" {
		r.add(key, "needs both cert_file and key_file")
	} else if _, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
		r.add(key, err.Error())
	}
}

func (r *report) schedule(key string, schedule Schedule) {
	_, err := schedule.Parse()
	r.addError(key, err)
}

func (a API) check(r *report) {
	switch {
	case a.ReadToken != "" && a.Token == "":
		r.add("api.read_token", "needs api.token, or anyone could write without a token")
	case a.ReadToken != "" && a.ReadToken == a.Token:
		r.add("api.read_token", "must differ from api.token")
	}
	switch {
	case a.ReportToken != "" && a.Token == "":
		r.add("api.report_token", "needs api.token, or anyone could write without a token")
	case a.ReportToken != "" && (a.ReportToken == a.Token || a.ReportToken == a.ReadToken):
		r.add("api.report_token", "must differ from api.token and api.read_token")
	}
	for i, host := range a.Hosts {
		r.match(fmt.Sprintf("api.hosts[%d]", i), host, `[\w-]+(\.[\w-]+)*`, "a host name, with no scheme, port or wildcard")
	}
	if a.TLS != nil {
		r.keyPair("api.tls", a.TLS.CertFile, a.TLS.KeyFile)
	}
}
