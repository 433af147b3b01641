package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
)

// The outputs here are synthetic, worded as the tools word theirs.
const (
	network  = "/subscriptions/0a1b/resourceGroups/Net/providers/Microsoft.Network"
	link     = network + "/privateDnsZones/db.example.com/virtualNetworkLinks/Hub"
	endpoint = network + "/privateEndpoints/PE-db"
	balancer = network + "/loadBalancers/edge"
	alias    = "net/microsoft.network/privatednszones/db.example.com/virtualnetworklinks/hub"
	notFound = "The Resource 'Microsoft.Network/privateDnsZones/db.example.com/virtualNetworkLinks/Hub' under resource group 'Net' was not found."
	atlasURL = "https://cloud.mongodb.com/api/atlas/v2/groups/aa11/privateEndpoint"
	vpce     = "vpce-0123456789abcdef0"
	linkType = "azurerm_private_dns_zone_virtual_network_link"
)

// boxed is an error as Terraform prints it to a terminal.
func boxed(address, summary string, detail ...string) string {
	lines := strings.Split("\x1b[1mError: \x1b[0m"+summary+"\n\n  with "+address+",\n  on main.tf line 4, in resource \"a\" \"b\":\n   4: resource \"a\" \"b\" {\n", "\n")
	return "\x1b[31m╷\x1b[0m\n\x1b[31m│\x1b[0m " + strings.Join(append(lines, detail...), "\n\x1b[31m│\x1b[0m ") + "\n╵\n"
}

func pulumi(token, message string) string {
	return "Diagnostics:\n  " + token + " (main):\n    error: " + message + "\n\n  pulumi:pulumi:Stack (prod):\n    error: update failed\n\nResources:\n    3 unchanged\n"
}

type example struct {
	name, output string
	// want is "ID CODE [IMPORT WORDS] IMPORTID" for each change.
	want    []string
	touched []string
}

func one(id, rest string) []string { return []string{strings.ToLower(id) + " " + rest} }

func examples() []example {
	return []example{
		{name: "azurerm, quoted id, with a mention",
			output: boxed(linkType+".a", `creating Virtual Network Link "`+link+`": unexpected status 400 with error: BadRequest: Nothing at '`+endpoint+`'`),
			want:   one(link, "BadRequest [terraform import "+linkType+".a]")},
		{name: "azurerm, one field a line",
			output: boxed(`module.dns["a.b"].`+linkType+`.a["x y"]`, "creating/updating Virtual Network Link (Subscription: \"0a1b\"\nResource Group Name: \"Net\"\nPrivate Dns Zone Name: \"db.example.com\"\nVirtual Network Link Name: \"Hub\"): polling after CreateOrUpdate: polling failed:\n\nStatus: \"Failed\"\nCode: \"Busy\"\nMessage: \"Try again.\""),
			want:   one(link, `Busy [terraform import module.dns["a.b"].`+linkType+`.a["x y"]]`)},
		{name: "azurerm, old prose",
			output: "Error: Error waiting for creation of Private Endpoint \"PE-db\" (Resource Group \"Net\"): Code=\"InternalServerError\" Message=\"An error occurred.\"\n\n  on pe.tf line 1, in resource \"azurerm_private_endpoint\" \"db\":\n",
			want:   one("net/microsoft.network/privateendpoints/pe-db", "InternalServerError [terraform import azurerm_private_endpoint.db]")},
		{name: "azurerm, old id",
			output: boxed(linkType+".a", `retrieving Virtual Network Link: (Name "Hub" / Private Dns Zone Name "db.example.com" / Resource Group "Net"): StatusCode=404`),
			want:   one(alias, "HTTP404 [terraform import "+linkType+".a]")},
		{name: "azurerm, node pool",
			output: boxed("azurerm_kubernetes_cluster_node_pool.a", `creating Node Pool "gpu" (Kubernetes Cluster "prod" / Resource Group "Net"): context deadline exceeded`),
			want:   one("net/microsoft.containerservice/managedclusters/prod/agentpools/gpu", "DeployFailed [terraform import azurerm_kubernetes_cluster_node_pool.a]")},
		{name: "azurerm, a noun that is short for a label",
			output: `Error: waiting for creation of Pool: (Agent Pool Name "gpu" / Managed Cluster Name "prod" / Resource Group "Net"): timeout`,
			want:   one("net/microsoft.containerservice/managedclusters/prod/agentpools/gpu", "DeployFailed []")},
		{name: "azurerm, a noun that is short for the type",
			output: boxed("azurerm_kubernetes_cluster.a", `waiting for creation of Cluster "prod" (Resource Group "Net"): timeout`),
			want:   one("net/microsoft.containerservice/managedclusters/prod", "DeployFailed [terraform import azurerm_kubernetes_cluster.a]")},
		{name: "azurerm, a web app",
			output: boxed("azurerm_linux_web_app.a", `creating Linux App Service (Subscription: "0a1b" Resource Group Name: "Net" Site Name: "shop"): timeout`),
			want:   one("/subscriptions/0a1b/resourcegroups/net/providers/microsoft.web/sites/shop", "DeployFailed [terraform import azurerm_linux_web_app.a]")},
		{name: "azurerm, a noun that many providers share",
			output: boxed("azurerm_api_management.a", `creating Service (Subscription: "0a1b" Resource Group Name: "Net" Service Name: "edge"): timeout`),
			want:   one("/subscriptions/0a1b/resourcegroups/net/providers/microsoft.apimanagement/service/edge", "DeployFailed [terraform import azurerm_api_management.a]")},
		{name: "azurerm, the parent of what failed",
			output: boxed("azurerm_redis_firewall_rule.a", `creating Firewall Rule (Subscription: "0a1b" Resource Group Name: "Net" Redis Name: "c" Firewall Rule Name: "r"): timeout`)},
		{name: "azurerm, a type under another name that exists already",
			output: boxed("azurerm_service_plan.a", `A resource with the ID "/subscriptions/0a1b/resourceGroups/Net/providers/Microsoft.Web/serverFarms/p" already exists - to be managed via Terraform this resource needs to be imported into the State.`),
			want:   one("/subscriptions/0a1b/resourcegroups/net/providers/microsoft.web/serverfarms/p", "AlreadyExists [terraform import azurerm_service_plan.a]")},
		{name: "azurerm, a job",
			output: boxed("azurerm_container_app_job.a", `creating Job (Subscription: "0a1b" Resource Group Name: "Net" Job Name: "nightly"): timeout`),
			want:   one("/subscriptions/0a1b/resourcegroups/net/providers/microsoft.app/jobs/nightly", "DeployFailed [terraform import azurerm_container_app_job.a]")},
		{name: "a read after the create needs no import",
			output: boxed("azurerm_container_app.a", `retrieving secrets for Container App (Subscription: "0a1b" Resource Group Name: "Net" Container App Name: "api"): timeout`),
			want:   one("/subscriptions/0a1b/resourcegroups/net/providers/microsoft.app/containerapps/api", "DeployFailed [terraform untaint azurerm_container_app.a]")},
		{name: "pulumi, the child of a component",
			output: pulumi("azure:lb:LoadBalancer", `creating urn:pulumi:prod::shop::acme:net:Edge$azure:lb/loadBalancer:LoadBalancer::main: 1 error occurred: * creating "`+balancer+`": timeout`),
			want:   one(balancer, "DeployFailed [pulumi import --parent parent=urn:pulumi:prod::shop::acme:net:Edge::PARENT_NAME azure:lb/loadBalancer:LoadBalancer main]")},
		{name: "already exists, wrapped inside the id, with CI timestamps",
			output: "2026-03-02T10:00:00.1Z │ Error: A resource with the ID \"" + balancer[:40] + "\r\n2026-03-02T10:00:00.1Z │ " + balancer[40:] + "\" already exists - to be managed\r\n2026-03-02T10:00:00.1Z │   with azurerm_lb.a,\r\n",
			want:   one(balancer, "AlreadyExists [terraform import azurerm_lb.a]")},
		{name: "a masked subscription",
			output: boxed(linkType+".a", `creating Link "`+strings.Replace(link, "0a1b", "***", 1)+`": timeout`),
			want:   one(alias, "DeployFailed [terraform import "+linkType+".a]")},
		{name: "an update needs no import",
			output: boxed("azurerm_lb.a", `updating Load Balancer "`+balancer+`": timeout`), want: one(balancer, "DeployFailed []")},
		{name: "no id but in the report", touched: []string{link, endpoint},
			output: boxed(linkType+".a", "Provider produced inconsistent result after apply", "Root object was present, but now absent."),
			want:   one(link, "DeployFailed [terraform import "+linkType+".a]")},
		{name: "an address only in the text", touched: []string{link, endpoint},
			output: "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to\nmodule.dns." + linkType + `.a["one"], provider "azurerm" produced an unexpected new value.`,
			want:   one(link, "DeployFailed [terraform import module.dns."+linkType+`.a["one"]]`)},
		{name: "terraform -json",
			output: `{"@level":"error","diagnostic":{"severity":"error","summary":"creating \"` + balancer + `\": timeout","address":"azurerm_lb.a"}}`,
			want:   one(balancer, "DeployFailed [terraform import azurerm_lb.a]")},
		{name: "azapi",
			output: boxed("azapi_resource.a", "Failed to create/update resource", "creating/updating Resource: (ResourceId", `"`+link+`"`, `/ Api Version "2024-06-01"): GET`, "https://management.azure.com"+link, "RESPONSE 404: 404 Not Found", "ERROR CODE: ResourceNotFound"),
			want:   one(link, "ResourceNotFound [terraform import azapi_resource.a]")},
		{name: "two errors, one twice, and a warning",
			output: strings.Repeat(boxed("azurerm_lb.a", `creating "`+balancer+`": x`), 2) + "╷\n│ Warning: " + link + " failed\n╵\n" + boxed("azurerm_private_endpoint.a", `creating "`+endpoint+`": x`),
			want:   append(one(balancer, "DeployFailed [terraform import azurerm_lb.a]"), one(endpoint, "DeployFailed [terraform import azurerm_private_endpoint.a]")...)},
		{name: "aws",
			output: boxed("aws_vpc_endpoint.a", "waiting for EC2 VPC Endpoint (com.amazonaws.vpce.eu-west-1.vpce-svc-0aaaaaaaaaaaaaaaa) ("+vpce+") create: api error RequestLimitExceeded: Slow down."),
			want:   one("aws://"+vpce, "RequestLimitExceeded [terraform import aws_vpc_endpoint.a] "+vpce)},
		{name: "aws node group", touched: []string{"arn:aws:eks:eu-west-1:1:nodegroup/prod/main/9f"},
			output: boxed("aws_eks_node_group.a", "waiting for EKS Node Group (prod:main) create: timeout"),
			want:   one("arn:aws:eks:eu-west-1:1:nodegroup/prod/main/9f", "DeployFailed [terraform import aws_eks_node_group.a] prod:main")},
		{name: "atlas on aws",
			output: boxed("mongodbatlas_privatelink_endpoint_service.a", "error adding Connection("+vpce+"): "+atlasURL+`/AWS/endpointService/bb22/endpoint POST: HTTP 409 Conflict (Error code: "ENDPOINT_EXISTS") Detail: It exists. Reason: Conflict.`),
			want:   one("atlas://aa11/"+vpce, "ENDPOINT_EXISTS [terraform import mongodbatlas_privatelink_endpoint_service.a] aa11--bb22--"+vpce+"--AWS")},
		{name: "atlas on azure",
			output: boxed("mongodbatlas_privatelink_endpoint_service.a", "error reading: GET "+atlasURL+"/AZURE/endpointService/bb22/endpoint/"+strings.ReplaceAll(endpoint, "/", "%2F")+`: 404 (request "NOT_FOUND") No.`),
			want:   one("atlas://aa11/pe-db", "NOT_FOUND [terraform import mongodbatlas_privatelink_endpoint_service.a] aa11--bb22--"+endpoint+"--AZURE")},
		{name: "atlas with no project",
			output: boxed("mongodbatlas_privatelink_endpoint_service.a", "error adding MongoDB Private Service Endpoint Connection("+vpce+"): timeout"),
			want:   one("atlas:"+vpce, "DeployFailed []")},
		{name: "pulumi native, wrapped",
			output: pulumi("azure-native:network:VirtualNetworkLink", "1 error occurred:\n\t* Status=404 Code=\"ResourceNotFound\"\n\tMessage=\""+strings.Replace(notFound, " under", "\n   under", 1)+`"`),
			want:   one(alias, "ResourceNotFound [pulumi import azure-native:network:VirtualNetworkLink main]")},
		{name: "pulumi native, referenced by",
			output: pulumi("azure-native:network:PrivateEndpoint", `Code="InvalidResourceReference" Message="Resource `+network+"/privateEndpoints/other referenced by resource "+endpoint+` was not found."`),
			want:   one(endpoint, "InvalidResourceReference [pulumi import azure-native:network:PrivateEndpoint main]")},
		{name: "pulumi classic",
			output: pulumi("azure:privatelink:Endpoint", "  sdk-v2/provider2.go:520: sdk.helper_schema: creating Private Endpoint (Subscription: \"0a1b\"\n Resource Group Name: \"Net\"\n Private Endpoint Name: \"PE-db\"): timeout"),
			want:   one(endpoint, "DeployFailed [pulumi import azure:privatelink/endpoint:Endpoint main]")},
		{name: "bicep, two targets and a mention",
			output: `ERROR: {"status":"Failed","error":{"code":"DeploymentFailed","target":"/subscriptions/0a1b/resourceGroups/Net/providers/Microsoft.Resources/deployments/main","details":[` +
				`{"code":"ResourceDeploymentFailure","target":"` + link + `","details":[{"code":"Busy","target":"` + balancer + `","message":"Busy."}]},` +
				`{"code":"Timeout","target":"` + endpoint + `","message":"Slow."}]}}`,
			want: append(one(link, "Busy []"), one(endpoint, "Timeout []")...)},
		{name: "bicep, JSON in a string",
			output: `ERROR: {"error":{"details":[{"code":"NotFound","message":"{\r\n  \"error\": {\r\n \"code\": \"ResourceNotFound\",\r\n \"message\": \"` + notFound + `\"}}"}]}}`,
			want:   one(alias, "ResourceNotFound []")},
		{name: "az", output: "ERROR: (ResourceNotFound) " + notFound + "\nCode: ResourceNotFound\nMessage: " + notFound, want: one(alias, "ResourceNotFound []")},
		{name: "az, before the CI system's own error",
			output: "(ResourceNotFound) " + notFound + "\nError: Process completed with exit code 1.", want: one(alias, "ResourceNotFound []")},
		{name: "text with no marker", output: notFound, want: one(alias, "DeployFailed []")},

		{name: "a delete", output: boxed("azurerm_lb.a", `deleting Load Balancer "`+balancer+`": timeout`)},
		{name: "a wait for a delete", output: `Error: waiting for deletion of Private Endpoint "PE-db" (Resource Group "Net"): timeout`},
		{name: "an aws delete", output: "Error: waiting for EC2 VPC Endpoint (" + vpce + ") delete: timeout"},
		{name: "an azapi delete", output: "Error: Failed to delete resource\n\ndeleting Resource: (ResourceId \"" + link + `"): GET https://management.azure.com` + link},
		{name: "an atlas delete", output: "Error: " + atlasURL + "/AWS/endpointService/bb22/endpoint/" + vpce + " DELETE: HTTP 500"},
		{name: "a pulumi delete", output: " -  azure-native:network:VirtualNetworkLink main **deleting failed**\n" + pulumi("azure-native:network:VirtualNetworkLink", notFound)},
		{name: "a data source", output: boxed("module.a.data.azurerm_lb.a", `retrieving "`+balancer+`": not found`)},
		{name: "a rule of a balancer", output: boxed("azurerm_lb_rule.a", `updating Load Balancer "`+balancer+`": bad port`)},
		{name: "a role on an endpoint", output: boxed("azurerm_role_assignment.a", `no access to scope '`+endpoint+`'`), touched: []string{endpoint}},
		{name: "a route through an endpoint", output: boxed("aws_route.a", "creating Route: VPC Endpoint ("+vpce+") is not a gateway")},
		{name: "another provider", output: boxed("null_resource.a", "local-exec provisioner error", notFound)},
		{name: "another type", output: pulumi("azure-native:dbforpostgresql:Server", notFound)},
		{name: "an unknown subject", output: `Error: creating Server "db" (Resource Group "Net"): ` + notFound},
		{name: "a parent", output: "ERROR: (ParentResourceNotFound) Failed to perform 'write', because the parent resource '" + endpoint + "' could not be found."},
		{name: "atlas, and not the azure endpoint", output: "Error: error adding MongoDB Private Service Endpoint Connection(" + endpoint + "): timeout"},
		{name: "progress lines", output: "azurerm_lb.a: Creation complete after 3s [id=" + balancer + "]\nError: Invalid value\nazurerm_lb.b: Modifying... [id=" + balancer + "]"},
		{name: "two that fit", output: boxed("azurerm_lb.a", "timeout"), touched: []string{balancer, balancer + "2"}},
	}
}

func TestSubjects(t *testing.T) {
	for _, e := range examples() {
		t.Run(e.name, func(t *testing.T) {
			report := failed(e.output)
			report.Resources = e.touched
			var got []string
			for _, c := range translate(t, report).Changes {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", c.Owner, c.Error.Code, append(c.Run.Import, c.Run.Untaint...), c.Run.ImportID)))
				if c.Error.Message == "" || c.Error.Message != model.Printable(c.Error.Message) {
					t.Errorf("excerpt %q", c.Error.Message)
				}
			}
			if diff := cmp.Diff(e.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
