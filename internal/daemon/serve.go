package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/web"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the API: %w; choose another address with --listen", err)
	}
	return listener, nil
}

// handler returns the API and the page. Event streams end with ctx.
func (d *daemon) handler(ctx context.Context, report func(context.Context, pipeline.Report, model.Observation) error) http.Handler {
	guard := access.Guard{
		Token: string(d.Config.API.Token), ReadToken: string(d.Config.API.ReadToken), ReportToken: string(d.Config.API.ReportToken),
		Hosts: d.Config.API.Hosts, Now: d.Now,
	}
	if external, err := url.Parse(d.Config.ExternalURL); err == nil && external.Host != "" {
		guard.Hosts = append([]string{external.Hostname()}, guard.Hosts...)
	}
	routes := api.New(api.Options{
		Store: d.store.Everywhere(), Guard: guard, Version: d.Version, Health: d.health, Ask: d.ask, Report: report, Clusters: d.probed.Identities,
		Hung: d.progress.hung, Unready: d.unready, WaitingFor: d.sourceHealth.waitingFor,
		Metrics: promhttp.HandlerFor(d.metrics.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),
		Wrote:   d.wake, Committed: &d.committed, Stopping: ctx.Done(), Now: d.Now, Logger: d.Logger,
	})
	return web.New(web.Options{
		Store: d.store.Everywhere(), Guard: guard, Installation: d.Config.Installation, Version: d.Version, Health: d.health,
		Ask: d.ask, API: routes, Wrote: d.wake, Now: d.Now, Logger: d.Logger,
	})
}

// url is where a listener's page is, as this machine reaches it.
func (d *daemon) url(listener net.Listener) string {
	if d.Config.API.TLS != nil {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

// onlyOps answers the routes that need no token, and no others.
func onlyOps(all http.Handler) http.Handler {
	open := http.NewServeMux()
	for _, route := range []string{"GET /healthz", "GET /readyz", "GET /metrics"} {
		open.Handle(route, all)
	}
	return open
}

// errServing wraps the failure of a server that had started.
var errServing = errors.New("serving the API")

// serve answers until ctx ends, and then gives requests in flight a moment to finish.
func (d *daemon) serve(ctx context.Context, listener net.Listener, handler http.Handler, certificate *config.TLS) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.Logger.Handler(), slog.LevelWarn),
	}
	if certificate != nil {
		pair, err := tls.LoadX509KeyPair(certificate.CertFile, certificate.KeyFile)
		if err != nil {
			return fmt.Errorf("api.tls: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	failed := make(chan error, 1)
	go func() {
		if certificate != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return fmt.Errorf("%w: %w", errServing, err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
