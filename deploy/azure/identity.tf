locals {
  scopes = { for id in var.subscription_ids : id => "/subscriptions/${id}" }
}

resource "azurerm_user_assigned_identity" "this" {
  name                = var.name
  resource_group_name = var.resource_group_name
  location            = var.location
  tags                = var.tags
}

resource "azurerm_federated_identity_credential" "this" {
  count = var.workload_identity == null ? 0 : 1

  name                      = var.name
  user_assigned_identity_id = azurerm_user_assigned_identity.this.id
  issuer                    = var.workload_identity.oidc_issuer_url
  subject                   = "system:serviceaccount:${var.workload_identity.namespace}:${var.workload_identity.service_account}"
  audience                  = ["api://AzureADTokenExchange"]
}

# One role for each subscription, so that adding or removing one leaves the others alone.
resource "azurerm_role_definition" "read" {
  for_each = var.use_reader_role ? {} : local.scopes

  # A role's name is unique in the tenant.
  name              = "${var.name} ${each.key}"
  description       = "Reads the resource types that watcherd judges, and the activity log."
  scope             = each.value
  assignable_scopes = [each.value]
  permissions {
    actions = jsondecode(file("${path.module}/actions.json"))
  }
}

resource "azurerm_role_assignment" "read" {
  for_each = local.scopes

  scope                = each.value
  role_definition_name = var.use_reader_role ? "Reader" : null
  role_definition_id   = var.use_reader_role ? null : azurerm_role_definition.read[each.key].role_definition_resource_id
  principal_id         = azurerm_user_assigned_identity.this.principal_id
  # Without the type, Azure refuses an identity that is too new to have replicated.
  principal_type = "ServicePrincipal"
}
