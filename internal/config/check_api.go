package config

import "fmt"

func (a API) check(r *report) {
	switch {
	case a.ReadToken != "" && a.Token == "":
		r.add("api.read_token", "needs api.token, or anyone could write without a token")
	case a.ReadToken != "" && a.ReadToken == a.Token:
		r.add("api.read_token", "must differ from api.token")
	}
	for i, host := range a.Hosts {
		r.match(fmt.Sprintf("api.hosts[%d]", i), host, `[\w-]+(\.[\w-]+)*`, "a host name, with no scheme, port or wildcard")
	}
	if a.TLS != nil {
		r.keyPair("api.tls", a.TLS.CertFile, a.TLS.KeyFile)
	}
}
