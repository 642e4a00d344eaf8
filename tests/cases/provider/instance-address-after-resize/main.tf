terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "5.82.2"
    }
  }
}

variable "size" {
  type    = string
  default = "t3.micro"
}

resource "aws_instance" "bastion" {
  ami                         = "ami-12c6146b"
  instance_type               = var.size
  associate_public_ip_address = true
}

resource "aws_ssm_parameter" "address" {
  name  = "bastion-address"
  type  = "String"
  value = aws_instance.bastion.public_ip
}

resource "aws_ssm_parameter" "host" {
  name  = "bastion-host"
  type  = "String"
  value = aws_instance.bastion.public_dns
}
