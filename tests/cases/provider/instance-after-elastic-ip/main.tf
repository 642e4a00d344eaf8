terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

resource "aws_instance" "relay" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_eip" "relay" {
  instance = aws_instance.relay.id
}

resource "aws_ssm_parameter" "relay_host" {
  name  = "relay-host"
  type  = "String"
  value = aws_instance.relay.public_dns
}

resource "aws_instance" "mail" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_eip" "mail" {}

resource "aws_eip_association" "mail" {
  instance_id   = aws_instance.mail.id
  allocation_id = aws_eip.mail.id
}

resource "aws_ssm_parameter" "mail_address" {
  name  = "mail-address"
  type  = "String"
  value = aws_instance.mail.public_ip
}
