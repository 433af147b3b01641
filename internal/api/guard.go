package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

func (s server) guard(next http.Handler) http.Handler {
	crossSite := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case s.Token != "" && !carries(r, s.Token):
			w.Header().Set("WWW-Authenticate", `Bearer realm="watcherd"`)
			writeProblem(w, http.StatusUnauthorized, "send the API token as: Authorization: Bearer TOKEN")
		case s.Token == "" && !local(r.Host):
			// Another name for this address is how a web page would get in: DNS rebinding.
			writeProblem(w, http.StatusForbidden, "without api.token, watcherd answers only at localhost or a loopback address")
		case crossSite.Check(r) != nil:
			writeProblem(w, http.StatusForbidden, "requests from other sites' pages are refused")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// carries compares digests, so that the time taken does not tell the token's length either.
func carries(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func local(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
