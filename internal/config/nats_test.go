package config_test

import (
	"testing"

	"github.com/watcherd/watcherd/internal/config"
)

func TestStreamSize(t *testing.T) {
	const refused = -1
	for text, want := range map[string]int64{
		"": 0, "1MiB": 1 << 20, "500MB": 500_000_000, "8 GiB": 8 << 30, "1073741824": 1 << 30,
		"0": refused, "1024": refused, "-1": refused, "large": refused, "15EiB": refused,
	} {
		got, err := config.NATS{MaxBytes: text}.StreamSize()
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q is %d, want %d", text, got, want)
		}
	}
}
