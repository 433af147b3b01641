package slackstub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// BotName is what the app is invited by.
const BotName = "watcherd"

// SetScopes sets what auth.test says that the token has. Only users.conversations enforces them.
func (s *Server) SetScopes(scopes ...string) {
	s.update(func() { s.scopes = strings.Join(scopes, ",") })
}

// serveIdentity answers the methods that say who the token is, and where it is a member.
func (s *Server) serveIdentity(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	scopes := cmp.Or(s.scopes, "chat:write,users:read,users:read.email")
	s.mu.Unlock()
	type object = map[string]any
	var body object
	switch token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token")); {
	case token != Token:
		body = object{"ok": false, "error": "invalid_auth"}
	case strings.HasSuffix(r.URL.Path, "auth.test"):
		w.Header().Set("X-OAuth-Scopes", scopes)
		body = object{"ok": true, "team": "Stand-in", "user": BotName, "team_id": "T0STUB", "user_id": "U0BOT"}
	case !strings.Contains(scopes, "channels:read"), strings.Contains(r.PostFormValue("types"), "private") && !strings.Contains(scopes, "groups:read"):
		body = object{"ok": false, "error": "missing_scope"}
	case r.PostFormValue("cursor") == "":
		body = object{"ok": true, "channels": []object{{"id": TeamChannelID, "name": TeamChannel[1:]}}, "response_metadata": object{"next_cursor": "more"}}
	default:
		body = object{"ok": true, "channels": []object{{"id": ChannelID, "name": Channel[1:]}}}
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_ = json.NewEncoder(w).Encode(body)
}
