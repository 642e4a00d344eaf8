resource "azurerm_cosmosdb_account" "n0" {
  location            = "sample1"
  name                = "sample1"
  offer_type          = "Standard"
  resource_group_name = "sample1"
  backup {
    type = ["Periodic"][terraform_data.late.output]
  }
  consistency_policy {
    consistency_level = "BoundedStaleness"
  }
  geo_location {
    failover_priority = 1
    location          = "sample1"
  }
}
