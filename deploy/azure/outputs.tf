locals {
  event_hub_domain = {
    public       = "servicebus.windows.net"
    usgovernment = "servicebus.usgovcloudapi.net"
    china        = "servicebus.chinacloudapi.cn"
  }[var.cloud]
  event_hub_host = one([for namespace in azurerm_eventhub_namespace.this : "${namespace.name}.${local.event_hub_domain}"])
}

output "identity_id" {
  description = "The identity's resource id, for attaching it to a machine."
  value       = azurerm_user_assigned_identity.this.id
}

output "client_id" {
  description = "The identity's client id."
  value       = azurerm_user_assigned_identity.this.client_id
}

output "event_hub_namespace" {
  description = "The hub's host name, or null."
  value       = local.event_hub_host
}

output "helm_values" {
  description = "Values for the chart, as YAML. They hold no credential."
  value = yamlencode({
    serviceAccount = { name = try(var.workload_identity.service_account, "") }
    azure = {
      subscriptions = sort(var.subscription_ids)
      cloud         = var.cloud
      credential    = var.workload_identity == null ? "managed_identity" : "workload_identity"
      clientId      = azurerm_user_assigned_identity.this.client_id
      tenantId      = azurerm_user_assigned_identity.this.tenant_id
      eventHub = var.event_hub == null ? {} : {
        namespace     = local.event_hub_host
        name          = azurerm_eventhub.this[0].name
        consumerGroup = azurerm_eventhub_consumer_group.this[0].name
      }
    }
  })
}
