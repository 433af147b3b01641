// Package awsstub stands in for the parts of STS, EKS and EC2 that watcherd
// reads, on one loopback address. It checks each request's signature, keeps
// regions apart, pages every list, and answers failures in each service's own
// form. A request that AWS would not understand fails the test.
package awsstub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The only account, and the only key that it accepts.
const (
	Account         = "111122223333"
	AccessKeyID     = "stand-in-key-id"
	SecretAccessKey = "stand-in-secret"
)

// pageSize is small so that any test pages. AWS too may send fewer than were asked for.
const pageSize = 2

// Failure is an error that a service answers with.
type Failure struct {
	// Service is "sts", "eks" or "ec2".
	Service string
	// Region, if set, spares the others. Path, if set, spares all other EKS requests.
	Region, Path  string
	Status        int
	Code, Message string
	// Times is how many requests fail. Zero means all until [Server.Recover].
	Times int
}

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	// URL is the endpoint of every service.
	URL string

	t         testing.TB
	mu        sync.Mutex
	groups    map[string]NodeGroup
	endpoints map[string]Endpoint
	failure   Failure
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t, groups: map[string]NodeGroup{}, endpoints: map[string]Endpoint{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Fail makes requests fail, in place of any earlier failure.
func (s *Server) Fail(f Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = f
}

// Recover ends a failure.
func (s *Server) Recover() { s.Fail(Failure{}) }

// call is one request, with the service and region that it was signed for.
type call struct {
	http.ResponseWriter
	request         *http.Request
	form            url.Values
	service, region string
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	if err != nil {
		return
	}
	c := &call{ResponseWriter: w, request: r}
	if !c.authenticate(body) {
		c.refuse(http.StatusForbidden, "SignatureDoesNotMatch", "The signature is not that of a known key.")
		return
	}
	c.form, _ = url.ParseQuery(string(body)) // A malformed form names no action, which fails below.

	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.failure
	switch action := c.form.Get("Action"); {
	case f.Service == c.service && (f.Region == "" || f.Region == c.region) && (f.Path == "" || f.Path == r.URL.Path):
		c.refuse(f.Status, f.Code, f.Message)
		if f.Times--; f.Times == 0 {
			*f = Failure{}
		}
	case c.service == "sts" && action == "GetCallerIdentity":
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account></GetCallerIdentityResult></GetCallerIdentityResponse>", Account)
	case c.service == "ec2" && action == "DescribeVpcEndpoints":
		s.describeEndpoints(c)
	case c.service == "eks" && r.Method == http.MethodGet:
		s.serveEKS(c)
	default:
		s.unexpected(c)
	}
}

func (s *Server) unexpected(c *call) {
	s.t.Errorf("awsstub: unexpected request to %s: %s %s %v", c.service, c.request.Method, c.request.URL, c.form)
	c.refuse(http.StatusBadRequest, "InvalidAction", "The request is not valid for this service.")
}

// authenticate signs the request again, as AWS does.
func (c *call) authenticate(body []byte) bool {
	r := c.request
	given := r.Header.Get("Authorization")
	parts := regexp.MustCompile(`Credential=[^/]+/\d{8}/([^/]+)/([^/]+)/aws4_request, SignedHeaders=([^,]+),`).FindStringSubmatch(given)
	signedAt, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if parts == nil || err != nil {
		return false
	}
	c.region, c.service = parts[1], parts[2]
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(parts[3], ";") {
		if name != "host" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	hash := sha256.Sum256(body)
	key := aws.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
	err = v4.NewSigner().SignHTTP(r.Context(), key, again, hex.EncodeToString(hash[:]), c.service, c.region, signedAt)
	return err == nil && again.Header.Get("Authorization") == given
}

func (c *call) refuse(status int, code, message string) {
	requestID := rand.Text()
	c.Header().Set("X-Amzn-Requestid", requestID)
	if c.service == "eks" {
		c.Header().Set("X-Amzn-Errortype", code)
		c.WriteHeader(status)
		_ = json.NewEncoder(c).Encode(map[string]string{"message": message})
		return
	}
	c.WriteHeader(status)
	detail := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, html.EscapeString(message))
	if c.service == "ec2" {
		fmt.Fprintf(c, "<Response><Errors>%s</Errors><RequestID>%s</RequestID></Response>", detail, requestID)
	} else {
		fmt.Fprintf(c, "<ErrorResponse>%s<RequestId>%s</RequestId></ErrorResponse>", detail, requestID)
	}
}

// page returns the items at token, and the token after them if there are more.
func page[T string | Endpoint](items []T, token string) (_ []T, next string, valid bool) {
	start := 0
	if token != "" {
		var err error
		if start, err = strconv.Atoi(strings.TrimPrefix(token, "from/")); err != nil || start < 0 {
			return nil, "", false
		}
	}
	end := min(start+pageSize, len(items))
	if end < len(items) {
		next = "from/" + strconv.Itoa(end)
	}
	return items[min(start, end):end], next, true
}
