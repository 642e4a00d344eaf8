terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "name" {
  type    = string
  default = "restored"
}

resource "aws_db_instance" "ledger" {
  identifier          = var.name
  engine              = "postgres"
  instance_class      = "db.t3.micro"
  allocated_storage   = 20
  username            = "ledger"
  password            = "not-a-secret"
  apply_immediately   = true
  skip_final_snapshot = true
}

resource "aws_ssm_parameter" "address" {
  name  = "ledger-address"
  type  = "String"
  value = aws_db_instance.ledger.address
}

resource "aws_ssm_parameter" "endpoint" {
  name  = "ledger-endpoint"
  type  = "String"
  value = aws_db_instance.ledger.endpoint
}
