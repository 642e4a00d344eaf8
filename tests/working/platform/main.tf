terraform {
  required_providers {
    random = { source = "hashicorp/random", version = "3.9.0" }
    tls    = { source = "hashicorp/tls", version = "4.3.0" }
    local  = { source = "hashicorp/local", version = "2.9.0" }
  }
}

provider "random" {
  alias = "secrets"
}

variable "environment" {
  type = string

  validation {
    condition     = contains(["dev", "staging", "prod"], var.environment)
    error_message = "Use dev, staging or prod."
  }
}

variable "replicas" {
  type     = number
  nullable = false
}

variable "services" {
  type = map(object({
    port   = number
    zones  = list(string)
    health = optional(object({ path = string, interval = optional(number, 30) }))
  }))
}

variable "with_certificate" {
  type    = bool
  default = true
}

locals {
  prefix = "shop-${var.environment}"
  common = { team = "platform", environment = upper(var.environment) }
  zones  = sort(distinct(flatten([for service in values(var.services) : service.zones])))
}

resource "random_pet" "cluster" {
  prefix    = local.prefix
  length    = 2
  separator = "-"
  keepers   = merge(local.common, { zones = join(",", local.zones) })

  lifecycle {
    ignore_changes = [separator]
  }
}

moved {
  from = random_pet.name
  to   = random_pet.cluster
}

resource "random_password" "database" {
  provider    = random.secrets
  length      = 24
  min_numeric = 2
  special     = false
}

resource "tls_private_key" "signing" {
  count       = var.with_certificate ? 1 : 0
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "signing" {
  count                 = var.with_certificate ? 1 : 0
  private_key_pem       = tls_private_key.signing[0].private_key_pem
  validity_period_hours = 24 * 30
  allowed_uses          = ["digital_signature", "server_auth"]
  dns_names             = [for name in keys(var.services) : "${name}.${local.prefix}.internal"]

  subject {
    common_name = random_pet.cluster.id
  }
}

module "service" {
  source   = "./service"
  for_each = var.services

  name     = "${local.prefix}-${each.key}"
  port     = each.value.port
  replicas = each.key == "api" ? var.replicas : 1
  health   = each.value.health
  labels   = local.common
}

module "gateway" {
  source     = "./gateway"
  providers  = { random.tokens = random.secrets }
  depends_on = [random_pet.cluster]

  upstreams = { for name, service in module.service : name => service.endpoint }
  cidr      = "10.20.0.0/16"
  zones     = local.zones
}

resource "local_sensitive_file" "connection" {
  filename        = "${path.module}/out/${local.prefix}.env"
  content         = "DATABASE=postgres://app:${random_password.database.result}@${module.gateway.addresses[0]}"
  file_permission = "0600"
}

output "api" {
  value = module.service["api"].endpoint
}

output "certificate" {
  value = one(tls_self_signed_cert.signing[*].cert_pem)
}

output "password" {
  value     = random_password.database.result
  sensitive = true
}
