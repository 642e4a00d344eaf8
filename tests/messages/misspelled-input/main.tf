variable "bucket" {
  type    = object({ name = string, versioning = optional(bool, false) })
  default = { name = "logs", versoining = true }
}

output "bucket" {
  value = var.bucket
}
