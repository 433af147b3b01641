variable "subscription_ids" {
  description = "The subscriptions to watch. They must be in one tenant."
  type        = set(string)
  validation {
    condition     = length(var.subscription_ids) > 0 && alltrue([for id in var.subscription_ids : can(regex("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", id))])
    error_message = "List at least one subscription id, as `az account show --query id` prints it."
  }
}

variable "resource_group_name" {
  description = "The existing resource group that gets the identity and the hub."
  type        = string
}

variable "location" {
  description = "The region of the identity and the hub."
  type        = string
}

variable "name" {
  description = "Names the identity, the role, the consumer group and the diagnostic settings. Each installation needs its own."
  type        = string
  default     = "watcherd"
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{1,38}[a-z0-9]$", var.name))
    error_message = "Use 3 to 40 lower-case letters, digits and dashes."
  }
}

variable "event_hub" {
  description = "The Event Hubs namespace to create, whose name must be unique in all of Azure. With null there is no hub, and watcherd polls the activity log."
  type = object({
    namespace      = string
    partitions     = optional(number, 2)
    retention_days = optional(number, 7)
  })
  default = null
  validation {
    condition     = var.event_hub == null ? true : contains(range(1, 8), var.event_hub.retention_days)
    error_message = "The Standard tier keeps events for 1 to 7 days."
  }
}

variable "workload_identity" {
  description = "The Kubernetes service account that may sign in as the identity. With null, attach the identity to a machine yourself."
  type = object({
    oidc_issuer_url = string
    namespace       = optional(string, "watcherd")
    service_account = optional(string, "watcherd")
  })
  default = null
}

variable "use_reader_role" {
  description = "Assign the built-in Reader in place of the custom role. It reads far more, and needs no update when watcherd learns a new type."
  type        = bool
  default     = false
}

variable "cloud" {
  description = "public, usgovernment or china. It must be the provider's environment."
  type        = string
  default     = "public"
  validation {
    condition     = contains(["public", "usgovernment", "china"], var.cloud)
    error_message = "The cloud is public, usgovernment or china."
  }
}

variable "tags" {
  description = "Tags for the identity and the Event Hubs namespace."
  type        = map(string)
  default     = {}
}
