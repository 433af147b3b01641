package eventhub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"

	"github.com/watcherd/watcherd/model"
)

// listenFor is long enough to be refused.
const listenFor = 2 * time.Second

// Probe says whether the hub can be read. It claims no partition, so a daemon
// that is reading goes on. assignee names the identity, for the command that grants the role.
func (c *Consumer) Probe(ctx context.Context, assignee string) model.Check {
	check := model.Check{Subject: c.Scope(), What: "receiving"}
	partitions, err := c.tryHub(ctx)
	if err == nil {
		return check.Passed(fmt.Sprintf("may read its %d partitions as consumer group %s", partitions, c.options.ConsumerGroup))
	}
	reason := describe(err)
	refusal, _ := errors.AsType[*azeventhubs.Error](err)
	refused := refusal != nil && refusal.Code == azeventhubs.ErrorCodeUnauthorizedAccess || strings.Contains(reason, "status code 401")
	switch {
	case refused && c.options.ConnectionString != "":
		return check.Failed(reason, "Use the connection string of a shared access policy with the Listen right on this hub.")
	case refused:
		namespace, _, _ := strings.Cut(c.options.Namespace, ".")
		find := model.NewCommand("az", "resource", "list", "--name", namespace, "--resource-type", "Microsoft.EventHub/namespaces", "--query", "[0].id", "-o", "tsv")
		grant := model.NewCommand("az", "role", "assignment", "create", "--assignee", assignee, "--role", "Azure Event Hubs Data Receiver")
		return check.Failed(reason, grant.With("--scope").WithOutputOf(find).String())
	case strings.Contains(reason, "404"), strings.Contains(reason, "not-found"):
		return check.Failed(reason, "Check the names of the hub and of the consumer group, which must both exist.")
	}
	return check.Failed(reason, "Check the namespace's name, its firewall, and that port 5671 is open from here.")
}

func (c *Consumer) tryHub(ctx context.Context) (partitions int, err error) {
	client, err := c.options.connect()
	if err != nil {
		return 0, err
	}
	s := &session{run: &run{Consumer: c}, client: client}
	defer s.tasks.Wait()
	defer client.Close(context.WithoutCancel(ctx))
	hub, err := s.survey(ctx)
	if err != nil || len(hub.partitions) == 0 {
		return 0, err
	}
	// The right to send is enough to ask for properties, so only a reader proves the role.
	reader, err := client.NewPartitionClient(hub.partitions[0].PartitionID, nil)
	if err != nil {
		return 0, err
	}
	listening, cancel := context.WithTimeout(ctx, listenFor)
	defer cancel()
	_, err = reader.ReceiveEvents(listening, 1, nil)
	held, _ := errors.AsType[*azeventhubs.Error](err)
	if ctx.Err() == nil && listening.Err() != nil || held != nil && held.Code == azeventhubs.ErrorCodeOwnershipLost {
		err = nil
	}
	return len(hub.partitions), err
}
