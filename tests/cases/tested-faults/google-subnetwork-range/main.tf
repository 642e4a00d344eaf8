terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "7.33.0" }
  }
}

provider "google" {
  project = "configured-project"
  region  = "europe-north1"
  zone    = "europe-north1-a"
}

resource "terraform_data" "late" {
  input = 0
}
