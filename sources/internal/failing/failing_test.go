package failing_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/sources/internal/failing"
)

func TestARegistryIsBlamedOnlyIfItRefused(t *testing.T) {
	const image = "acr.example.com/shop/api:2"
	for _, c := range []struct{ image, answer, want string }{
		{image, "failed to authorize: 401 Unauthorized", "registry acr.example.com"},
		{image, "lookup acr.example.com: no such host", "registry acr.example.com"},
		{image, "503 Service Unavailable", "registry acr.example.com"},
		{"redis:7", "toomanyrequests: You have reached your pull rate limit", "registry docker.io"},
		{"team/api:2", "i/o timeout", "registry docker.io"},
		{"localhost:5000/api", "connection refused", "registry localhost:5000"},
		{image, image + ": not found", "image " + image},
		{image, "[manifest unknown, unauthorized: authentication required]", "image " + image},
		{"team/apii:2", "pull access denied, repository does not exist or may require authorization", "image team/apii:2"},
		{"acr.example.com/timeout:1", "acr.example.com/timeout:1: invalid layer", "image acr.example.com/timeout:1"},
		{image, "", "image " + image},
		{"", "401 Unauthorized", ""},
	} {
		if got := strings.TrimSpace(failing.Pull(c.image, c.answer).String()); got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.image, c.answer, got, c.want)
		}
	}
}

func TestWhatHasRunOutIsNamed(t *testing.T) {
	for message, want := range map[string]string{
		"Failed to allocate address: No available addresses":                                              "subnet of the pods",
		"AllocateIPConfig failed: not enough IPs available for 9c6a7f37":                                  "subnet of the pods",
		"add cmd: failed to assign an IP address to container":                                            "subnet of the pods",
		"no IP addresses available in range set: 10.244.1.1-10.244.1.254":                                 "subnet 10.244.1.1-10.244.1.254",
		"SubnetIsFull: Subnet nodes with address prefix 10.0.0.0/24 does not have enough capacity for 31": "subnet nodes",
		"SubnetIsFull: /subscriptions/s/virtualNetworks/hub/subnets/internal-lb.":                         "subnet internal-lb",
		"InsufficientFreeAddresses in subnet-0a1b2c3d4e":                                                  "subnet subnet-0a1b2c3d4e",
		"it results in exceeding approved standardDSv3Family Cores quota. Location: westeurope":           "quota standardDSv3Family Cores",
		"PublicIPCountLimitReached: Cannot create more than 10":                                           "quota of public IP addresses",
		"the client may not join /subnets/nodes":                                                          "",
		"cni plugin not initialized":                                                                      "",
	} {
		if got := strings.TrimSpace(failing.Capacity(message, "of the pods").String()); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
	if got := failing.Capacity("SubnetIsFull", ""); got.Kind != "" {
		t.Errorf("a subnet that could be any is named %q", got)
	}
}
