terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "4.74.0" }
  }
}

provider "azurerm" {
  resource_provider_registrations = "none"
  features {}
}

resource "terraform_data" "late" {
  input = 0
}
