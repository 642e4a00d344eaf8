variable "role" {
  type = string
}

data "aws_partition" "current" {}

resource "aws_iam_role_policy_attachment" "read" {
  role       = var.role
  policy_arn = "arn:${data.aws_partition.current.partition}:iam::aws:policy/ReadOnlyAccess"
}
