package hubstub_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"
	"github.com/Azure/go-amqp"

	"github.com/watcherd/watcherd/test/hubstub"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, connectionString string, epoch int64) *azeventhubs.PartitionClient {
	client := must(azeventhubs.NewConsumerClientFromConnectionString(connectionString, "logs", "$Default",
		&azeventhubs.ConsumerClientOptions{RetryOptions: azeventhubs.RetryOptions{MaxRetries: -1}}))
	t.Cleanup(func() { client.Close(context.Background()) })
	return must(client.NewPartitionClient("1", &azeventhubs.PartitionClientOptions{
		StartPosition: azeventhubs.StartPosition{Earliest: new(true)}, OwnerLevel: &epoch,
	}))
}

func limited(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func TestAProducersEventsArriveWhole(t *testing.T) {
	ctx, server := limited(t), hubstub.Start(t, hubstub.Options{})
	hub := server.CreateHub("logs", 2)
	server.CreateHub("other", 2).Send(1, []byte("not for this reader"))
	producer := must(azeventhubs.NewProducerClientFromConnectionString(hub.ConnectionString(), "logs", nil))
	defer producer.Close(ctx)
	bodies := [][]byte{[]byte("small"), bytes.Repeat([]byte("many frames "), 50_000)}
	batch := must(producer.NewEventDataBatch(ctx, &azeventhubs.EventDataBatchOptions{PartitionID: new("1")}))
	for _, body := range bodies {
		if err := batch.AddEventData(&azeventhubs.EventData{Body: body}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := producer.SendEventDataBatch(ctx, batch, nil); err != nil {
		t.Fatal(err)
	}
	events := must(open(t, hub.ConnectionString(), 0).ReceiveEvents(ctx, 2, nil))
	for i, body := range bodies {
		if !bytes.Equal(events[i].Body, body) || events[i].SequenceNumber != int64(i) {
			t.Errorf("event %d has %d bytes and sequence number %d", i, len(events[i].Body), events[i].SequenceNumber)
		}
	}
}

func TestMoreEventsThanOneSessionWindow(t *testing.T) {
	const count = 12_000
	hub := hubstub.Start(t, hubstub.Options{}).CreateHub("logs", 2)
	for range count {
		hub.Send(1, []byte("x"))
	}
	if events := must(open(t, hub.ConnectionString(), 0).ReceiveEvents(limited(t), count, nil)); len(events) != count {
		t.Errorf("got %d events, want %d", len(events), count)
	}
}

func TestEpochsDecideWhoReads(t *testing.T) {
	ctx, hub := limited(t), hubstub.Start(t, hubstub.Options{}).CreateHub("logs", 2)
	hub.Send(1, []byte("x"))
	first := open(t, hub.ConnectionString(), 1)
	must(first.ReceiveEvents(ctx, 1, nil))
	if _, err := open(t, hub.ConnectionString(), 0).ReceiveEvents(ctx, 1, nil); err == nil || !strings.Contains(err.Error(), "stolen") {
		t.Errorf("a lower epoch got %v", err)
	}
	must(open(t, hub.ConnectionString(), 1).ReceiveEvents(ctx, 1, nil))
	_, err := first.ReceiveEvents(ctx, 1, nil)
	if lost, ok := errors.AsType[*azeventhubs.Error](err); !ok || lost.Code != azeventhubs.ErrorCodeOwnershipLost {
		t.Errorf("the displaced reader got %v", err)
	}
}

func TestAWrongKeyIsRefused(t *testing.T) {
	hub := hubstub.Start(t, hubstub.Options{}).CreateHub("logs", 2)
	wrong := strings.Replace(hub.ConnectionString(), "SharedAccessKey=", "SharedAccessKey=x", 1)
	_, err := open(t, wrong, 0).ReceiveEvents(limited(t), 1, nil)
	if refused, ok := errors.AsType[*azeventhubs.Error](err); !ok || refused.Code != azeventhubs.ErrorCodeUnauthorizedAccess {
		t.Errorf("got %v", err)
	}
}

func TestHeartbeatsAndDrain(t *testing.T) {
	const idle = 500 * time.Millisecond
	ctx, server := limited(t), hubstub.Start(t, hubstub.Options{})
	conn := must(amqp.Dial(ctx, "amqp://"+server.Address(), &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous(), IdleTimeout: idle}))
	defer conn.Close()
	select {
	case <-conn.Done():
		t.Fatalf("an idle connection ended: %v", conn.Err())
	case <-time.After(2 * idle):
	}
	receiver := must(must(conn.NewSession(ctx, nil)).NewReceiver(ctx, "$cbs", &amqp.ReceiverOptions{Credit: -1}))
	if err := errors.Join(receiver.IssueCredit(5), receiver.DrainCredit(ctx, nil)); err != nil {
		t.Error(err)
	}
}

func TestMalformedInputEndsOnlyItsConnection(t *testing.T) {
	const sasl = "AMQP\x03\x01\x00\x00"
	server := hubstub.Start(t, hubstub.Options{})
	for _, input := range []string{
		"GET / HT",
		sasl + "\x00\x00\x00\x02\x02\x01\x00\x00",
		sasl + "\xff\xff\xff\xff\x02\x01\x00\x00",
		sasl + "\x00\x00\x00\x0e\x02\x01\x00\x00\x00\x53\x41\xc0\x09\x01",
		sasl + "\x00\x00\x00\x0c\x02\x01\x00\x00\x00\x00\x00\x00",
	} {
		socket := must(net.Dial("tcp", server.Address()))
		must(socket.Write([]byte(input)))
		if answer := must(io.ReadAll(socket)); !bytes.Contains(answer, []byte("framing-error")) {
			t.Errorf("%q got %q", input, answer)
		}
		socket.Close()
	}
}
