# The edit: -var vm_size=Standard_D4s_v5
variable "vm_size" {
  type    = string
  default = "Standard_D2s_v5"
}

provider "azurerm" {
  features {}
}

resource "azurerm_kubernetes_cluster" "main" {
  name                = "main"
  resource_group_name = "shop"
  location            = "West Europe"
  dns_prefix          = "shop"

  identity {
    type = "SystemAssigned"
  }

  default_node_pool {
    name       = "system"
    vm_size    = var.vm_size
    node_count = 2
  }
}
