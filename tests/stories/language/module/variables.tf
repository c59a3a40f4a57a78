variable "name" { type = string }

variable "zone" { type = string }

variable "kubernetes_version" {
  type    = string
  default = "latest"
}

variable "node_pools" {
  type = list(map(any))

  validation {
    condition     = length(var.node_pools) > 0
    error_message = "Give at least one pool."
  }
}

variable "node_pools_tags" {
  description = "By pool name; those under `all` go on every pool."
  type        = map(list(string))
  default     = {}
}

variable "node_pools_taints" {
  type    = map(list(object({ key = string, value = string, effect = optional(string, "NO_SCHEDULE") })))
  default = {}
}

variable "firewall" {
  type    = bool
  default = false
}

variable "resource_labels" {
  type    = map(string)
  default = {}
}
