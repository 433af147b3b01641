locals {
  hubs = var.event_hub == null ? 0 : 1
}

resource "azurerm_eventhub_namespace" "this" {
  count = local.hubs

  name                = var.event_hub.namespace
  resource_group_name = var.resource_group_name
  location            = var.location
  # Basic has no consumer group but $Default, and keeps events for one day.
  sku                 = "Standard"
  capacity            = 1
  minimum_tls_version = "1.2"
  # Azure Monitor sends with a shared access key. watcherd itself uses none.
  local_authentication_enabled = true
  tags                         = var.tags
}

resource "azurerm_eventhub" "this" {
  count = local.hubs

  name              = "insights-activity-logs"
  namespace_id      = azurerm_eventhub_namespace.this[0].id
  partition_count   = var.event_hub.partitions
  message_retention = var.event_hub.retention_days
}

resource "azurerm_eventhub_consumer_group" "this" {
  count = local.hubs

  name                = var.name
  resource_group_name = var.resource_group_name
  namespace_name      = azurerm_eventhub_namespace.this[0].name
  eventhub_name       = azurerm_eventhub.this[0].name
}

# A diagnostic setting asks for all three rights, on the namespace.
resource "azurerm_eventhub_namespace_authorization_rule" "monitor" {
  count = local.hubs

  name                = "azure-monitor"
  resource_group_name = var.resource_group_name
  namespace_name      = azurerm_eventhub_namespace.this[0].name
  manage              = true
  send                = true
  listen              = true
}

resource "azurerm_monitor_diagnostic_setting" "activity" {
  for_each = var.event_hub == null ? {} : local.scopes

  name                           = var.name
  target_resource_id             = each.value
  eventhub_name                  = azurerm_eventhub.this[0].name
  eventhub_authorization_rule_id = azurerm_eventhub_namespace_authorization_rule.monitor[0].id
  enabled_log {
    category = "Administrative"
  }
}

resource "azurerm_role_assignment" "receive" {
  count = local.hubs

  scope                = azurerm_eventhub.this[0].id
  role_definition_name = "Azure Event Hubs Data Receiver"
  principal_id         = azurerm_user_assigned_identity.this.principal_id
  principal_type       = "ServicePrincipal"
}
