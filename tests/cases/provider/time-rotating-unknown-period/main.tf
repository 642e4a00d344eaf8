variable "shortest" {
  type    = number
  default = 10
}

resource "random_integer" "period" {
  min = var.shortest
  max = var.shortest + 5
}

resource "time_rotating" "key" {
  rotation_days = random_integer.period.result
}
