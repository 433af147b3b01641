package armstub

import (
	"crypto/rand"
	"net/http"
	"strings"
)

// serveLogin plays Entra ID for the client-credentials grant with a secret.
func (s *Server) serveLogin(w http.ResponseWriter, r *http.Request) {
	tenant := s.URL + "/" + TenantID
	switch r.Method + " " + s.URL + r.URL.Path {
	case "GET " + tenant + "/v2.0/.well-known/openid-configuration":
		writeJSON(w, http.StatusOK, object{
			"issuer":                 tenant + "/v2.0",
			"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
			"token_endpoint":         tenant + "/oauth2/v2.0/token",
		}.json())
	case "POST " + tenant + "/oauth2/v2.0/token":
		s.issueToken(w, r)
	default:
		refuseLogin(w, http.StatusBadRequest, "invalid_tenant", "AADSTS90002: the tenant was not found.")
	}
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	audience, _, isDefault := strings.Cut(r.PostFormValue("scope"), "/.default")
	switch {
	case r.PostFormValue("grant_type") != "client_credentials":
		refuseLogin(w, http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: the grant is not supported.")
	case r.PostFormValue("client_id") != ClientID || r.PostFormValue("client_secret") != ClientSecret:
		refuseLogin(w, http.StatusUnauthorized, "invalid_client", "AADSTS7000215: the client secret is wrong.")
	case !isDefault:
		refuseLogin(w, http.StatusBadRequest, "invalid_scope", "AADSTS1002012: the scope must end in /.default.")
	default:
		token := rand.Text()
		s.audiences[token] = strings.TrimSuffix(audience, "/")
		writeJSON(w, http.StatusOK, object{"token_type": "Bearer", "expires_in": 3599, "access_token": token}.json())
	}
}

// Audience returns what a token was issued for, or nothing if it was not issued here.
func (s *Server) Audience(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.audiences[token]
}

func refuseLogin(w http.ResponseWriter, status int, code, description string) {
	writeJSON(w, status, object{"error": code, "error_description": description}.json())
}
