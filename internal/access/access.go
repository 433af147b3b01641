// Package access decides who may read and write through the API and the page.
//
// A request proves itself with a bearer token, or with a session cookie that was
// exchanged for one. With no token configured everyone may write, so a request
// must instead name a host that no other site can point here. Either way, what
// another site's page makes a browser send is refused. Nothing is stored, so
// every replica with the same tokens gives the same answers.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Role is what a caller may do.
type Role int

// The roles. A Reporter may only send deployment reports, a Reader only read, and a Writer do everything.
const (
	Nobody Role = iota
	Reporter
	Reader
	Writer
)

// Guard is safe for concurrent use.
type Guard struct {
	// Token makes a Writer and ReadToken a Reader. With no Token, everyone is a Writer.
	Token, ReadToken string
	// ReportToken makes a Reporter. It starts no session.
	ReportToken string
	// Hosts are the names to answer at when there is no token, beside localhost and IP addresses.
	Hosts []string
	Now   func() time.Time
}

// Refusal is why a request may not go on.
type Refusal struct {
	Status int
	Reason string
}

// Check returns the caller's role, and a refusal unless that is enough for the request's method.
func (g Guard) Check(r *http.Request) (Role, *Refusal) {
	if refusal := g.CheckOrigin(r); refusal != nil {
		return Nobody, refusal
	}
	role := g.role(r)
	switch {
	case role == Nobody:
		return role, &Refusal{http.StatusUnauthorized, "send a valid API token as: Authorization: Bearer TOKEN"}
	case role == Reporter && (r.Method != http.MethodPost || r.URL.EscapedPath() != "/api/v1/deployments"):
		return role, &Refusal{http.StatusForbidden, "this token may only send deployment reports"}
	case role == Reader && r.Method != http.MethodGet && r.Method != http.MethodHead:
		return role, &Refusal{http.StatusForbidden, "this token may only read; changes need api.token"}
	}
	return role, nil
}

// CheckOrigin refuses what another site's page could have caused, whoever is signed in.
func (g Guard) CheckOrigin(r *http.Request) *Refusal {
	if g.Token == "" && !g.answersAt(r.Host) {
		return &Refusal{http.StatusForbidden, "without api.token, watcherd answers only at localhost, an IP address or a name in api.hosts"}
	}
	// A link from Slack is a navigation. No other read by another site is of use to anyone.
	site := r.Header.Get("Sec-Fetch-Site")
	embedded := (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Mode") != "navigate"
	if embedded || http.NewCrossOriginProtection().Check(r) != nil {
		return &Refusal{http.StatusForbidden, "requests from other sites' pages are refused"}
	}
	return nil
}

// answersAt stops DNS rebinding, which needs a name that the other site controls.
func (g Guard) answersAt(hostPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	is := func(name string) bool { return strings.EqualFold(name, host) }
	return is("localhost") || slices.ContainsFunc(g.Hosts, is)
}

func (g Guard) role(r *http.Request) Role {
	if g.Token == "" {
		return Writer
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		if token = strings.TrimSpace(token); g.ReportToken != "" && equal(token, g.ReportToken) {
			return Reporter
		}
		return g.roleOf(token, func(token string) string { return token })
	}
	return g.sessionRole(r)
}

// roleOf returns the role of the token whose proof was given.
func (g Guard) roleOf(given string, proof func(token string) string) Role {
	writer, reader := equal(given, proof(g.Token)), equal(given, proof(g.ReadToken))
	switch {
	case writer && g.Token != "":
		return Writer
	case reader && g.ReadToken != "":
		return Reader
	}
	return Nobody
}

// equal compares digests, so that the time taken does not tell a token's length either.
func equal(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
