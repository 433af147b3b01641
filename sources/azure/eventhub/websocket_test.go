package eventhub_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

func TestAHubIsReadOverAWebSocket(t *testing.T) {
	f := newFixture(t, 1)
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"amqp"}})
		if err != nil || socket.Subprotocol() != "amqp" || r.URL.Path != "/$servicebus/websocket" {
			t.Errorf("a request for %s: %v", r.URL.Path, err)
			return
		}
		client := websocket.NetConn(r.Context(), socket, websocket.MessageBinary)
		defer client.Close()
		hub, err := new(net.Dialer).DialContext(r.Context(), "tcp", f.server.Address())
		if err != nil {
			return
		}
		defer hub.Close()
		go func() { _, _ = io.Copy(client, hub) }()
		_, _ = io.Copy(hub, client)
	}))
	t.Cleanup(front.Close)
	f.options.ConnectionString = strings.Replace(f.options.ConnectionString, f.server.Address(), front.Listener.Addr().String(), 1)
	f.options.WebSocket, f.options.TLS = true, front.Client().Transport.(*http.Transport).TLSClientConfig
	f.send(0, "first")
	f.start()
	f.until("the record", func() bool { return len(f.names) == 1 })
}
