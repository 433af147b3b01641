package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/watcherd/watcherd/internal/access"
)

// refuse shows the sign-in form in the page's place, so that a link still leads where it did.
func (s site) refuse(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) {
	if refusal.Status == http.StatusUnauthorized && r.Method == http.MethodPost {
		s.askForToken(w, r.URL.RequestURI(), "your session had ended, so nothing was changed. Sign in, and send the form again")
	} else if refusal.Status == http.StatusUnauthorized {
		s.askForToken(w, r.URL.RequestURI(), "")
	} else {
		s.showError(w, refusal.Status, refusal.Reason)
	}
}

func (s site) askForToken(w http.ResponseWriter, next, problem string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="watcherd"`)
	show(s, w, http.StatusUnauthorized, "sign_in.html", frame{Title: "Sign in", Address: next, Problem: problem})
}

func (s site) signIn(w http.ResponseWriter, r *http.Request) {
	if refusal := s.Guard.CheckOrigin(r); refusal != nil {
		s.refuse(w, r, refusal)
		return
	}
	next := onThisSite(r.PostFormValue("next"))
	if s.Guard.Token != "" && !s.Guard.SignIn(w, r, r.PostFormValue("token")) {
		s.askForToken(w, next, "that is not this daemon's token")
		return
	}
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}

func (s site) signOut(w http.ResponseWriter, r *http.Request) {
	if refusal := s.Guard.CheckOrigin(r); refusal != nil {
		s.refuse(w, r, refusal)
		return
	}
	s.Guard.SignOut(w, r)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// onThisSite keeps the form from sending anyone elsewhere. Browsers take // and /\ for another host.
func onThisSite(address string) string {
	_, err := url.ParseRequestURI(address)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.HasPrefix(address, `/\`) {
		return "/"
	}
	return address
}
