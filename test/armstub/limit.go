package armstub

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// Limit allows so many requests in a span of time.
type Limit struct {
	Name string
	// Path matches the lower-case paths that count. Its first group is the scope that has its own count.
	Path     *regexp.Regexp
	Requests int
	Per      time.Duration
}

// DocumentedLimits are those that Azure gives for reads. A bucket that refills is given as a minute's refill.
func DocumentedLimits() []Limit {
	const subscription, group = `^/subscriptions/([^/]+)`, `(?:/resourcegroups/[^/]+)?`
	limit := func(name, path string, requests int, per time.Duration) Limit {
		return Limit{name, regexp.MustCompile(path), requests, per}
	}
	return []Limit{
		limit("arm", subscription, 25*60, time.Minute),
		limit("network", subscription+group+`/providers/microsoft\.network/`, 10_000, 5*time.Minute),
		limit("aks-lists", subscription+`/providers/microsoft\.containerservice/managedclusters$`, 60, time.Minute),
		limit("aks-other", subscription+group+`/providers/microsoft\.containerservice/managedclusters/[^/]+/`, 60, time.Minute),
		limit("cdn", subscription+group+`/providers/microsoft\.cdn/`, 500, 5*time.Minute),
		limit("dns-links", `^(.*/privatednszones/[^/]+)/virtualnetworklinks$`, 20, time.Minute),
		limit("dns-records", `^(.*/privatednszones/[^/]+)/(?:a|all)$`, 100, time.Minute),
		limit("graph", `^(`+regexp.QuoteMeta(graphPath)+`)$`, 15*12, time.Minute),
	}
}

type meter struct {
	limit int
	scope string
}

// Enforce answers 429 beyond these limits. With none, only Resource Graph's quota holds.
func (s *Server) Enforce(limits ...Limit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits = limits
	clear(s.counted)
}

// Usage gives for each limit the highest share of it that any scope has used in any one span.
func (s *Server) Usage() map[string]float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	usage := map[string]float64{}
	for m, times := range s.counted {
		limit := s.limits[m.limit]
		for i, at := range times {
			usage[limit.Name] = max(usage[limit.Name], float64(countSince(times[:i+1], at.Add(-limit.Per)))/float64(limit.Requests))
		}
	}
	return usage
}

func countSince(times []time.Time, from time.Time) int {
	first, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
	return len(times) - first
}

func (s *Server) overLimit(w http.ResponseWriter, path, subscription string) bool {
	now := time.Now()
	for i, limit := range s.limits {
		match := limit.Path.FindStringSubmatch(path)
		if match == nil {
			continue
		}
		m := meter{i, match[1]}
		times := s.counted[m]
		if countSince(times, now.Add(-limit.Per)) < limit.Requests {
			s.counted[m] = append(times, now)
			continue
		}
		code, seconds := "SubscriptionRequestsThrottled", int(times[len(times)-limit.Requests].Add(limit.Per).Sub(now)/time.Second)+1
		if limit.Name != "arm" {
			code, subscription = "TooManyRequests", subscription+providerOf(path)
		}
		s.throttled[subscription] = pause{now, now.Add(time.Duration(seconds) * time.Second)}
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		writeError(w, path, http.StatusTooManyRequests, code, "The limit "+limit.Name+" is spent.")
		return true
	}
	return false
}
