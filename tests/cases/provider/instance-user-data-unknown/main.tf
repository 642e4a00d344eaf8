terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "5.100.0"
    }
  }
}

variable "generation" {
  type    = string
  default = "a"
}

resource "random_id" "token" {
  byte_length = 8
  keepers     = { generation = var.generation }
}

resource "aws_instance" "plain" {
  ami                         = "ami-12c6146b"
  instance_type               = "t3.micro"
  user_data                   = "join --token ${random_id.token.hex}"
  user_data_replace_on_change = true
}

resource "aws_instance" "encoded" {
  ami                         = "ami-12c6146b"
  instance_type               = "t3.micro"
  user_data_base64            = base64encode("join --token ${random_id.token.hex}")
  user_data_replace_on_change = true
}
