variable "size" {
  type = number
}

variable "token" {
  type      = string
  sensitive = true
}
