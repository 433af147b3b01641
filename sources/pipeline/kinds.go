package pipeline

import (
	"slices"
	"strings"
)

// kind ties an ARM type to what tools call it.
type kind struct {
	armType string
	// nouns are the endings of its names in errors and in tools' resource types, as bare letters.
	nouns []string
	// parent is the noun of the resource that it is a child of.
	parent string
}

// kinds lists the types that can be recognised from prose. Any other is
// recognised by its id, provided that the tool names it as ARM does.
func kinds() []kind {
	return []kind{
		{"microsoft.apimanagement/service", []string{"apimanagement", "apimanagementservice"}, ""},
		{"microsoft.app/containerapps", []string{"containerapp", "containerappapp"}, ""},
		{"microsoft.app/jobs", []string{"containerappjob", "appjob"}, ""},
		{"microsoft.app/managedenvironments", []string{"containerappenvironment", "managedenvironment"}, ""},
		{"microsoft.cache/redis", []string{"rediscache"}, ""},
		{"microsoft.cdn/profiles/origingroups", []string{"origingroup"}, "profile"},
		{"microsoft.compute/virtualmachines", []string{"virtualmachine"}, ""},
		{"microsoft.compute/virtualmachinescalesets", []string{"scaleset"}, ""},
		{"microsoft.containerregistry/registries", []string{"containerregistry"}, ""},
		{"microsoft.containerservice/managedclusters", []string{"managedcluster", "kubernetescluster"}, ""},
		{"microsoft.containerservice/managedclusters/agentpools", []string{"agentpool", "nodepool"}, "cluster"},
		{"microsoft.dbformysql/flexibleservers", []string{"mysqlflexibleserver"}, ""},
		{"microsoft.dbforpostgresql/flexibleservers", []string{"postgresqlflexibleserver"}, ""},
		{"microsoft.documentdb/databaseaccounts", []string{"cosmosdbaccount", "databaseaccount"}, ""},
		{"microsoft.keyvault/vaults", []string{"keyvault"}, ""},
		{"microsoft.network/applicationgateways", []string{"applicationgateway"}, ""},
		{"microsoft.network/azurefirewalls", []string{"firewall"}, ""},
		{"microsoft.network/bastionhosts", []string{"bastionhost"}, ""},
		{"microsoft.network/loadbalancers", []string{"loadbalancer", "lb"}, ""},
		{"microsoft.network/loadbalancers/backendaddresspools", []string{"backendaddresspool"}, "loadbalancer"},
		{"microsoft.network/networksecuritygroups", []string{"networksecuritygroup"}, ""},
		{"microsoft.network/privatednszones", []string{"privatednszone", "privatezone"}, ""},
		{"microsoft.network/privatednszones/virtualnetworklinks", []string{"virtualnetworklink"}, "zone"},
		{"microsoft.network/privateendpoints", []string{"privateendpoint", "privatelinkendpoint"}, ""},
		{"microsoft.network/privateendpoints/privatednszonegroups", []string{"dnszonegroup"}, "endpoint"},
		{"microsoft.network/routetables", []string{"routetable"}, ""},
		{"microsoft.network/trafficmanagerprofiles", []string{"trafficmanagerprofile", "networkprofile"}, ""},
		{"microsoft.network/virtualnetworkgateways", []string{"virtualnetworkgateway"}, ""},
		{"microsoft.network/virtualnetworks", []string{"virtualnetwork"}, ""},
		{"microsoft.sql/managedinstances", []string{"sqlmanagedinstance"}, ""},
		{"microsoft.storage/storageaccounts", []string{"storageaccount"}, ""},
		{"microsoft.web/sites", []string{"webapp", "functionapp", "appservice", "site"}, ""},
		{"microsoft.web/sites/slots", []string{"slot"}, "site"},
	}
}

func kindOf(noun string) (kind, bool) {
	for _, k := range kinds() {
		if endsInAny(noun, k.nouns) {
			return k, true
		}
	}
	return kind{}, false
}

// isKind reports whether a tool's resource type, as bare letters, stands for an ARM type.
func isKind(armType, toolType string) bool {
	if k, known := kindOf(toolType); known && k.armType == armType {
		return true
	}
	singular := strings.TrimSuffix(armType[strings.LastIndex(armType, "/")+1:], "s")
	return singular != "" && strings.HasSuffix(toolType, singular)
}

func endsInAny(text string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}
