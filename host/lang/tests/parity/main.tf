# What the expressions in this folder refer to.

resource "terraform_data" "pending" {
  input = timestamp()
}

locals {
  unknown_any    = terraform_data.pending.output
  unknown_string = tostring(terraform_data.pending.id)
  unknown_number = tonumber(terraform_data.pending.id)
  unknown_bool   = tobool(terraform_data.pending.id)
  unknown_list   = split(",", terraform_data.pending.id)
  secret         = sensitive("hunter2")
  greeting       = "Hello, $${name}!"
  labels         = tomap({ env = "prod", team = "web" })
  pools = [
    { name = "small", size = 1, zones = ["a", "b"] },
    { name = "large", size = 8, zones = ["b", "c"] },
  ]
}

variable "optional" {
  type    = object({ name = string, size = optional(number, 3), spot = optional(bool), extra = optional(any) })
  default = { name = 1, ignored = true }
}

variable "null_takes_default" {
  type    = object({ size = optional(number, "3"), name = string })
  default = { size = null, name = null }
}

variable "nested_defaults" {
  type = map(object({
    disk = optional(object({ size = optional(number, 100), kind = optional(string, "ssd") }), {})
    gpu  = optional(object({ count = optional(number, 1) }))
    tags = optional(set(string), [])
  }))
  default = { a = {}, b = { disk = { size = "20" }, gpu = {}, tags = ["z", "y", "z"] }, c = null }
}

variable "optional_any" {
  type    = list(object({ value = optional(any) }))
  default = [{}, { value = "x" }]
}

variable "set_of_objects" {
  type    = set(object({ name = string, size = optional(number, 1) }))
  default = [{ name = "b" }, { name = "a" }, { name = "b", size = 1 }]
}

variable "list_of_maps" {
  type    = list(map(any))
  default = [{ name = "a", size = 1 }, { spot = true, name = "b" }, {}]
}

variable "maps_of_differing_types" {
  type    = list(map(any))
  default = [{ size = 1 }, { name = "b" }]
}

variable "map_of_lists" {
  type    = map(list(string))
  default = { all = [], web = [1, true, "x", null] }
}

variable "map_of_any" {
  type    = map(any)
  default = { a = { x = 1 }, b = { y = "2" } }
}

variable "tuple" {
  type    = tuple([string, number, object({ on = optional(bool, true) })])
  default = [1, "2", {}]
}

variable "null_list" {
  type    = list(object({ name = optional(string) }))
  default = null
}

variable "bare_list" {
  type    = list
  default = [1, "a"]
}

variable "bare_map" {
  type    = map
  default = { a = true }
}

variable "empty_list" {
  type    = list(object({ name = string }))
  default = []
}

variable "any" {
  type    = any
  default = { a = [1, "b"] }
}

variable "list_of_any" {
  type    = list(any)
  default = [{ name = "a", size = 1 }, { name = "b" }]
}
