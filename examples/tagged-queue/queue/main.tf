data "aws_region" "current" {}

resource "aws_ssm_parameter" "queue" {
  name  = "queue-name"
  type  = "String"
  value = "orders"

  tags = {
    Region = data.aws_region.current.name
  }
}
