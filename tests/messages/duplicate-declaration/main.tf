variable "region" {}

variable "region" {}
