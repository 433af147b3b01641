// Package failing reads from a provider's message which shared thing is at
// fault. Faults that name the same thing are one alert, so where a message is
// unclear the answer is the narrower thing, or nothing.
package failing

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Image names an image that crashes, or that cannot be had.
func Image(image string) model.Evidence {
	if image == "" {
		return model.Evidence{}
	}
	return model.Evidence{Kind: "image", Name: image}
}

var (
	noSuchImage     = regexp.MustCompile(`(?i)not ?found|(manifest|name)[ _]unknown|does not exist|no match for platform`)
	registryRefuses = regexp.MustCompile(`(?i)unauthorized|forbidden|denied|authentication required|no basic auth|failed to authorize|` +
		`too ?many ?requests|rate limit|unavailable|bad gateway|internal server error|time ?out|deadline exceeded|` +
		`no such host|server misbehaving|connection (refused|reset)|no route to host|network is unreachable|x509|tls:|\bEOF\b`)
)

var passingAnswer = regexp.MustCompile(`(?i)QPS exceeded|too ?many ?requests|rate ?(limit|exceeded)|throttl|time ?out|timed out|deadline exceeded|` +
	`(status|code|response)\b[^"]{0,80}[ :=](429|5\d\d)\b|service unavailable|bad gateway|internal server error|server misbehaving|` +
	`connection reset|\bEOF\b`)

// PullMayPass reports whether a pull failed for a rate limit, a timeout or a server's error, which a retry may mend.
func PullMayPass(image, answer string) bool {
	answer = strings.ReplaceAll(answer, image, "")
	return passingAnswer.MatchString(answer) && !noSuchImage.MatchString(answer)
}

// Pull names the registry if that refused or did not answer, and otherwise the image.
func Pull(image, answer string) model.Evidence {
	// Words in the image's own name say nothing of the registry.
	answer = strings.ReplaceAll(answer, image, "")
	// The kubelet tries each credential, so a missing tag is often reported beside a 401.
	if image == "" || noSuchImage.MatchString(answer) || !registryRefuses.MatchString(answer) {
		return Image(image)
	}
	registry, _, hasPath := strings.Cut(image, "/")
	if !hasPath || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry = "docker.io"
	}
	return model.Evidence{Kind: "registry", Name: strings.ToLower(registry)}
}

var (
	noAddress = regexp.MustCompile(`(?i)Subnet(Is)?Full|subnet \S* ?is full|InsufficientSubnetSize|InsufficientFreeAddresses|` +
		`enough (capacity for \d+|free) (IP )?addresses|no (more )?(available |free )(IP )?(addresses|IPs)|` +
		`(no|no more|not enough) (IPs|IP addresses) available|failed to assign an IP address|range is full`)
	subnetName = regexp.MustCompile(`(?i)/subnets/([\w.-]*\w)|\b(subnet-[0-9a-f]{8,})|subnet (?:name )?'?([\w.-]*\w)'? (?:with address prefix|is full)`)
	cidr       = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+(/\d+|-\d+\.\d+\.\d+\.\d+)`)
	coreQuota  = regexp.MustCompile(`(?i)exceeding approved (.{1,80}?) quota`)
	publicIPs  = regexp.MustCompile(`(?i)PublicIPCountLimitReached|AddressLimitExceeded`)
)

// Capacity names the subnet or cloud quota that has run out. A subnet that the
// message does not name is called unnamed, unless that is empty.
func Capacity(message, unnamed string) model.Evidence {
	if quota := coreQuota.FindStringSubmatch(message); quota != nil {
		return model.Evidence{Kind: "quota", Name: quota[1]}
	}
	if publicIPs.MatchString(message) {
		return model.Evidence{Kind: "quota", Name: "of public IP addresses"}
	}
	if !noAddress.MatchString(message) {
		return model.Evidence{}
	}
	name := cmp.Or(cidr.FindString(message), unnamed)
	if named := subnetName.FindStringSubmatch(message); named != nil {
		name = cmp.Or(named[1:]...)
	}
	if name == "" {
		return model.Evidence{}
	}
	return model.Evidence{Kind: "subnet", Name: name}
}
