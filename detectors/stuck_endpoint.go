package detectors

import (
	"cmp"

	"github.com/watcherd/watcherd/model"
)

func stuckEndpoint() Detector {
	return Detector{
		Name:    "stuck-endpoint",
		Summary: "An endpoint has not become usable, or has stopped being so.",
		Doc: `An endpoint is a private endpoint, a DNS link, a load-balancer Service or an Ingress.
Its write can succeed while the connection waits for approval, is rejected, never
completes or never gets an address. Losing its private DNS names counts too.

It is critical if the endpoint was usable before, and otherwise a warning. A rejection,
disconnection or failure is definite; a wait for approval gets the longest grace.

It stays silent while the endpoint is being deleted, and for an Ingress of a class that
publishes no addresses. It resolves when the endpoint is usable.`,
		Family: "endpoint",
		Causes: true,
		Judge:  judgeStuckEndpoint,
	}
}

func judgeStuckEndpoint(in Input) Verdict {
	endpoint := in.Resource.Endpoint
	switch {
	case endpoint == nil, endpoint.Optional && !in.Memory.Connected:
		return Verdict{}
	case endpoint.Usable:
		return judgeDNS(in)
	}
	verdict := Verdict{
		Health:   Faulty,
		Progress: endpoint.Progress,
		Severity: model.Warning,
		Summary:  title(in.Resource) + " is not usable",
		Cause:    model.Cause{Code: "NotUsable", Message: "it is making no progress, and no error is reported"},
		Fix:      in.Resource.Inspect,
		Lookback: always,
		Changing: busy(in.Resource),
	}
	if in.Memory.Connected {
		verdict.Severity, verdict.Lookback, verdict.Lost = model.Critical, in.readLag(), true
		verdict.Summary = title(in.Resource) + " has stopped being usable"
	}
	if endpoint.State != "" {
		verdict.Summary += ": its state is " + endpoint.State
	}
	return verdict.because(endpoint.Problem)
}

func judgeDNS(in Input) Verdict {
	dns, had := in.Resource.Endpoint.DNS, in.Memory.Zones
	switch {
	case len(had) == 0:
		return Verdict{}
	case dns == nil:
		return Verdict{Health: Unknown}
	case len(dns.Zones) > 0:
		return Verdict{}
	}
	return Verdict{
		Health:   Faulty,
		Class:    model.Definite,
		Progress: model.Progress{Goal: "dns"},
		Severity: model.Critical,
		Summary:  title(in.Resource) + " is connected, but its name no longer resolves privately",
		Cause:    model.Cause{Code: "DNSRemoved", Message: "its DNS records were removed from " + list(had)},
		Fix:      cmp.Or(dns.Restore, in.Resource.Inspect),
		Lookback: in.childReadLag(),
		Lost:     true,
	}
}
