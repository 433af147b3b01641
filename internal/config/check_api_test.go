package config_test

import (
	"strings"
	"testing"
)

func TestTheGuardsKeys(t *testing.T) {
	for text, want := range map[string]string{
		"listen: 0.0.0.0:80\napi: {guarded_elsewhere: true, hosts: [watcherd.example.com]}": "",
		"listen: 0.0.0.0:80\napi: {guarded_elsewhere: false}":                               "api.token is required",
		"api: {report_token: a}":                          "api.report_token: needs api.token",
		"api: {token: a, read_token: b, report_token: b}": "api.report_token: must differ",
		"api: {read_token: a}":                            "api.read_token: needs api.token",
		"api: {token: a, read_token: a}":                  "api.read_token: must differ",
		"api: {hosts: ['https://a.example']}":             "api.hosts[0]",
		"api: {tls: {cert_file: a}}":                      "api.tls: needs both",
		"api: {tls: {cert_file: absent, key_file: key}}":  "api.tls: open absent",
	} {
		if _, err := load(t, text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
