variable "db_login" {
  type      = string
  sensitive = true

  validation {
    condition     = length(var.db_login) >= 12
    error_message = "Too short."
  }
}
