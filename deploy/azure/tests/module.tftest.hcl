# The provider is mocked: it checks each argument, and calls nobody.
mock_provider "azurerm" {
  mock_resource "azurerm_user_assigned_identity" {
    defaults = {
      id           = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/ops/providers/Microsoft.ManagedIdentity/userAssignedIdentities/watcherd"
      client_id    = "00000000-0000-0000-0000-00000000000a"
      principal_id = "00000000-0000-0000-0000-00000000000b"
      tenant_id    = "00000000-0000-0000-0000-00000000000c"
    }
  }
  mock_resource "azurerm_eventhub_namespace" {
    defaults = {
      id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/ops/providers/Microsoft.EventHub/namespaces/example"
    }
  }
  mock_resource "azurerm_eventhub" {
    defaults = {
      id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/ops/providers/Microsoft.EventHub/namespaces/example/eventhubs/insights-activity-logs"
    }
  }
  mock_resource "azurerm_eventhub_namespace_authorization_rule" {
    defaults = {
      id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/ops/providers/Microsoft.EventHub/namespaces/example/authorizationRules/azure-monitor"
    }
  }
}

variables {
  subscription_ids    = ["00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"]
  resource_group_name = "ops"
  location            = "westeurope"
}

run "polling_as_reader" {
  variables {
    use_reader_role = true
  }
  assert {
    condition     = length(azurerm_monitor_diagnostic_setting.activity) + length(azurerm_role_definition.read) == 0 && output.event_hub_namespace == null
    error_message = "Made something that was not asked for."
  }
  assert {
    condition     = [for assignment in azurerm_role_assignment.read : assignment.role_definition_name] == ["Reader", "Reader"]
    error_message = "Each subscription needs Reader."
  }
}

run "hub_and_workload_identity" {
  variables {
    event_hub         = { namespace = "example" }
    workload_identity = { oidc_issuer_url = "https://issuer.example.com/", namespace = "ops" }
  }
  assert {
    condition     = azurerm_federated_identity_credential.this[0].subject == "system:serviceaccount:ops:watcherd"
    error_message = "The subject is not the service account."
  }
  assert {
    condition     = alltrue([for id in var.subscription_ids : azurerm_monitor_diagnostic_setting.activity[id].target_resource_id == "/subscriptions/${id}"])
    error_message = "Each subscription needs a diagnostic setting."
  }
  assert {
    condition     = alltrue([for id in var.subscription_ids : azurerm_role_assignment.read[id].role_definition_id == azurerm_role_definition.read[id].role_definition_resource_id])
    error_message = "Each subscription needs its own custom role."
  }
}

run "a_name_is_no_subscription_id" {
  command = plan
  variables {
    subscription_ids = ["production"]
  }
  expect_failures = [var.subscription_ids]
}
