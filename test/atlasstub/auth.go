package atlasstub

import (
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/icholy/digest"
)

const realm = "MMS Public API"

// ExpireSessions revokes the token and the digest nonce that clients hold.
func (s *Server) ExpireSessions() {
	s.locked(func() { s.token, s.nonce = rand.Text(), rand.Text() })
}

// SignIns counts the tokens handed out.
func (s *Server) SignIns() (count int) {
	s.locked(func() { count = s.signIns })
	return count
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret || r.PostFormValue("grant_type") != "client_credentials" {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error": "invalid_client", "error_description": "The credentials are not valid."}`)
		return
	}
	s.locked(func() {
		s.signIns++
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600, "token_type": "Bearer"}`, s.token)
	})
}

func (s *Server) authenticated(r *http.Request) bool {
	header := r.Header.Get("Authorization")
	given, err := digest.ParseCredentials(header)
	if err != nil {
		return header == "Bearer "+s.token
	}
	hash := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	want := hash(hash(PublicKey, realm, PrivateKey), s.nonce, fmt.Sprintf("%08x", given.Nc), given.Cnonce, "auth", hash(r.Method, r.RequestURI))
	return given.Username == PublicKey && given.Response == want
}

func (s *Server) challenge(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Digest realm=%q, domain="", nonce=%q, algorithm=MD5, qop="auth", stale=false`, realm, s.nonce))
	refuse(w, http.StatusUnauthorized, "", "You are not authorized for this resource.")
}
