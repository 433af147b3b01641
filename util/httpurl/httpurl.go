// Package httpurl checks http and https URLs.
package httpurl

import "net/url"

// Parse returns the URL if it is an http or https URL with a host. It gives no
// error, because the parser's error quotes the URL, which may hold a secret.
func Parse(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	return u, true
}

// Valid reports whether [Parse] accepts the text.
func Valid(text string) bool {
	_, ok := Parse(text)
	return ok
}
