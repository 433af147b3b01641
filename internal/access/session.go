package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// sessionLength lasts a week of being on call.
const sessionLength = 7 * 24 * time.Hour

// SignIn sets a session cookie, and reports whether the token is good. The cookie
// is an expiry signed with the token, so changing the token ends every session.
func (g Guard) SignIn(w http.ResponseWriter, r *http.Request, token string) bool {
	token = strings.TrimSpace(token)
	if g.roleOf(token, func(token string) string { return token }) == Nobody {
		return false
	}
	expiry := strconv.FormatInt(g.Now().Add(sessionLength).Unix(), 10)
	http.SetCookie(w, sessionCookie(r, expiry+"."+sign(token, expiry), int(sessionLength.Seconds())))
	return true
}

// SignOut has the browser forget its session.
func (Guard) SignOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, sessionCookie(r, "", -1))
}

func (g Guard) sessionRole(r *http.Request) Role {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return Nobody
	}
	expiry, signature, _ := strings.Cut(cookie.Value, ".")
	if seconds, err := strconv.ParseInt(expiry, 10, 64); err != nil || g.Now().Unix() >= seconds {
		return Nobody
	}
	return g.roleOf(signature, func(token string) string { return sign(token, expiry) })
}

func sign(token, expiry string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("watcherd session until " + expiry))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func sessionCookie(r *http.Request, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		// Strict would ask for the token again after each link from Slack.
		SameSite: http.SameSiteLaxMode,
		// The origin tells of TLS that a proxy has ended.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	}
}

// cookieName holds the port, which cookies ignore, so that two forwarded ports do not sign each other out.
func cookieName(r *http.Request) string {
	return strings.TrimSuffix("watcherd_session_"+(&url.URL{Host: r.Host}).Port(), "_")
}
