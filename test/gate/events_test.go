//go:build unix

package gate_test

import (
	"fmt"

	"github.com/watcherd/watcherd/test/armstub"
)

func expectedImageInAzure(s subscription) {
	site := armstub.Any{Meta: shop("web"), Type: "Microsoft.Web/sites"}
	runs := func(tag string) {
		s.arm.Put(armstub.Raw{Path: site.ID(), Body: fmt.Sprintf(`{"id": %q, "kind": "app,linux,container", "properties": {"state": "Running"}}`, site.ID())},
			armstub.Raw{Path: site.ID() + "/config/web", Body: `{"properties": {"linuxFxVersion": "DOCKER|registry.example.com/api:` + tag + `"}}`})
	}
	runs("1.0")
	p := s.start(verify + "--expect-image registry.example.com/api:2.0")
	p.awaits("api: it is set to run registry.example.com/api:1.0")
	p.awaits("web: it is set to run registry.example.com/api:1.0")
	s.release("Running", "")
	runs("2.0")
	p.awaits("api:1.0 still gets traffic")
	old := s.app.Revision()
	old.Running = "Stopped"
	s.arm.Put(old)
	p.exits(0, "api:2.0 serves", "Azure does not say whether that has started")
}

func terraformHook(kind, resource, action, id string) string {
	return fmt.Sprintf(`{"@level":"info","type":%q,"hook":{"resource":{"addr":%q,"resource":%[2]q},"action":%q,"id_value":%q}}`+"\n", kind, resource, action, id)
}

func terraformEvents(s subscription) {
	broken := armstub.PrivateEndpoint{Meta: shop("db"), Status: "Rejected"}
	s.arm.Put(broken)
	elsewhere := armstub.PrivateEndpoint{Meta: armstub.Meta{Group: "other", Name: "cache"}, Status: "Rejected"}
	// What it only read, and another's write elsewhere, are not its deploy.
	stream := terraformHook("apply_complete", "data.azurerm_private_endpoint.db", "read", broken.ID()) +
		terraformHook("apply_complete", "azurerm_container_app.api", "update", s.app.ID())
	s.deploy(verify, func() { s.release("Running", ""); s.arm.Put(elsewhere) }, stream, 0).exits(0, "api:2.0 serves").lacks("Rejected")
	// A run that writes nothing answers for all that it manages.
	s.deploy(verify, func() {}, terraformHook("refresh_complete", "azurerm_private_endpoint.db", "", broken.ID()), 0).exits(1, "Rejected")

	zone := armstub.PrivateDNSZone{Meta: shop("privatelink.example.com")}
	link := armstub.NetworkLink{Zone: zone, Name: "hub"}
	s.arm.Put(zone)
	failure := fmt.Sprintf(`{"@level":"error","type":"diagnostic","diagnostic":{"severity":"error","address":"azurerm_private_dns_zone_virtual_network_link.hub",`+
		`"summary":"creating %s: unexpected status 404 with error: ResourceNotFound: not found"}}`, link.ID())
	s.deploy(verify+"-o json", func() { s.arm.Put(link) }, failure, 1).
		exits(1, "terraform import azurerm_private_dns_zone_virtual_network_link.hub").finds("firing false-failure hub ResourceNotFound")
}

func pulumiEventLog(s subscription) {
	zone := armstub.PrivateDNSZone{Meta: shop("privatelink.example.com")}
	link := armstub.NetworkLink{Zone: zone, Name: "hub"}
	s.arm.Put(zone, armstub.PrivateEndpoint{Meta: shop("db"), Status: "Rejected"})
	const urn = "urn:pulumi:prod::shop::azure-native:privatedns:VirtualNetworkLink::hub"
	s.write("played", fmt.Sprintf(`{"sequence":1,"resOutputsEvent":{"metadata":{"op":"update","urn":"app","new":{"id":%q,"inputs":{"password":%q}}}}}
{"sequence":2,"diagnosticEvent":{"urn":%q,"severity":"error","message":"<{%%reset%%}>resource partially created but read failed: Status=404 Code=\"ResourceNotFound\"<{%%reset%%}>\n"}}
{"sequence":3,"resOpFailedEvent":{"metadata":{"op":"create","urn":%[3]q,"new":{"id":%q}}}}
`, s.app.ID(), armstub.EnvValue, urn, link.ID()))
	p := s.start(verify+"-o json -- sh -c", `echo deploying >&2; read -r go; cp played "$2"; exit 255`, "sh", "--event-log", "events.jsonl")
	p.awaits("deploying")
	s.arm.Put(link)
	p.stdin.Close()
	p.exits(255, "pulumi import azure-native:privatedns:VirtualNetworkLink hub "+link.ID()).finds("firing false-failure hub ResourceNotFound")
	p.lacks(armstub.EnvValue)
	s.start(verify+"--resource "+s.app.ID()+" -- true --event-log events.jsonl").exits(0, "events.jsonl is no file that this run wrote")
}
