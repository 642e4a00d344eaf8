# One resource named `main` of each of the aws types that the corpus uses most, as far as moto has them.
# `generator stale` applies it to moto.

provider "aws" {
  s3_use_path_style = true
  max_retries       = 1
}

locals {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
  grant  = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Principal = "*", Action = "*", Resource = "*" }] })
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

# A `base` is the parent of other resources, and is left as it is.
resource "aws_vpc" "base" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_iam_policy" "base" {
  name   = "base"
  policy = local.policy
}

resource "aws_iam_policy" "main" {
  name   = "main"
  policy = local.policy
}

resource "aws_iam_role" "base" {
  name               = "base"
  assume_role_policy = local.trust
}

resource "aws_iam_role" "main" {
  name               = "main"
  assume_role_policy = local.trust
}

resource "aws_kms_key" "base" {
}

resource "aws_kms_key" "main" {
}

resource "aws_cloudwatch_log_group" "base" {
  name = "base"
}

resource "aws_cloudwatch_log_group" "main" {
  name = "main"
}

resource "aws_security_group" "base" {
  name   = "base"
  vpc_id = aws_vpc.base.id
}

resource "aws_security_group" "main" {
  name   = "main"
  vpc_id = aws_vpc.base.id
}

resource "aws_secretsmanager_secret" "base" {
  name = "base"
}

resource "aws_secretsmanager_secret" "main" {
  name = "main"
}

resource "aws_sns_topic" "base" {
  name = "base"
}

resource "aws_sns_topic" "main" {
  name = "main"
}

resource "aws_route_table" "base" {
  vpc_id = aws_vpc.base.id
}

resource "aws_route_table" "main" {
  vpc_id = aws_vpc.base.id
}

resource "aws_network_acl" "base" {
  vpc_id = aws_vpc.base.id
}

resource "aws_network_acl" "main" {
  vpc_id = aws_vpc.base.id
}

resource "aws_route53_zone" "base" {
  name = "base.example.com"
}

resource "aws_route53_zone" "main" {
  name = "main.example.com"
}

resource "aws_cloudwatch_event_rule" "base" {
  name                = "base"
  schedule_expression = "rate(1 day)"
}

resource "aws_cloudwatch_event_rule" "main" {
  name                = "main"
  schedule_expression = "rate(1 day)"
}

resource "aws_sqs_queue" "base" {
  name = "base"
}

resource "aws_sqs_queue" "main" {
  name = "main"
}

resource "aws_s3_bucket" "base" {
  bucket = "example-base"
}

resource "aws_s3_bucket" "main" {
  bucket = "example-main"
}

resource "aws_eip" "base" {
}

resource "aws_eip" "main" {
}

resource "aws_lambda_function" "base" {
  function_name = "base"
  role          = aws_iam_role.base.arn
  runtime       = "python3.12"
  handler       = "main.run"
  s3_bucket     = aws_s3_object.base.bucket
  s3_key        = aws_s3_object.base.key
}

resource "aws_lambda_function" "main" {
  depends_on    = [aws_lambda_function.base]
  publish       = true
  function_name = "main"
  role          = aws_iam_role.base.arn
  runtime       = "python3.12"
  handler       = "main.run"
  s3_bucket     = aws_s3_object.base.bucket
  s3_key        = aws_s3_object.base.key
}

resource "aws_s3_object" "base" {
  bucket         = aws_s3_bucket.base.id
  key            = "code.zip"
  content_base64 = "UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA=="
}

resource "aws_subnet" "base" {
  vpc_id     = aws_vpc.base.id
  cidr_block = "10.0.1.0/24"
}

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.base.id
  cidr_block = "10.0.2.0/24"
}

resource "aws_internet_gateway" "base" {
  vpc_id = aws_vpc.base.id
}

resource "aws_iam_user" "base" {
  name = "base"
}

resource "aws_ec2_transit_gateway" "base" {
  default_route_table_association = "disable"
  default_route_table_propagation = "disable"
}

resource "aws_ec2_transit_gateway_route_table" "base" {
  transit_gateway_id = aws_ec2_transit_gateway.base.id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "base" {
  transit_gateway_id = aws_ec2_transit_gateway.base.id
  vpc_id             = aws_vpc.base.id
  subnet_ids         = [aws_subnet.base.id]
}

resource "aws_iam_role_policy_attachment" "main" {
  role       = aws_iam_role.base.name
  policy_arn = aws_iam_policy.base.arn
}

resource "aws_ssm_parameter" "main" {
  name  = "main"
  type  = "String"
  value = "one"
}

resource "aws_security_group_rule" "main" {
  security_group_id = aws_security_group.base.id
  type              = "ingress"
  protocol          = "udp"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.0.0.0/8"]
}

resource "aws_route53_record" "main" {
  zone_id = aws_route53_zone.base.id
  name    = "main"
  type    = "TXT"
  ttl     = 60
  records = ["one"]
}

resource "aws_route" "main" {
  route_table_id         = aws_route_table.base.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.base.id
}

resource "aws_network_acl_rule" "main" {
  network_acl_id = aws_network_acl.base.id
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "tcp"
  from_port      = 80
  to_port        = 80
  cidr_block     = "10.0.0.0/8"
}

resource "aws_kms_alias" "main" {
  name          = "alias/main"
  target_key_id = aws_kms_key.base.id
}

resource "aws_iam_role_policy" "main" {
  role   = aws_iam_role.base.name
  policy = local.policy
}

resource "aws_route_table_association" "main" {
  route_table_id = aws_route_table.base.id
  subnet_id      = aws_subnet.base.id
}

resource "aws_secretsmanager_secret_version" "main" {
  secret_id     = aws_secretsmanager_secret.base.id
  secret_string = "one"
}

resource "aws_cloudwatch_metric_alarm" "main" {
  alarm_name          = "main"
  comparison_operator = "LessThanThreshold"
  evaluation_periods  = 1
  metric_name         = "Load"
  namespace           = "Main"
  period              = 60
  statistic           = "Sum"
}

resource "aws_cloudwatch_event_target" "main" {
  rule = aws_cloudwatch_event_rule.base.name
  arn  = aws_sqs_queue.base.arn
}

resource "aws_iam_instance_profile" "main" {
  name = "main"
  role = aws_iam_role.base.name
}

resource "aws_lambda_permission" "main" {
  function_name = aws_lambda_function.base.function_name
  action        = "lambda:InvokeFunction"
  principal     = "sns.amazonaws.com"
}

resource "aws_ec2_transit_gateway_route" "main" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.base.id
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.base.id
  destination_cidr_block         = "0.0.0.0/0"
}

resource "aws_ec2_transit_gateway_route_table_association" "main" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.base.id
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.base.id
}

resource "aws_ec2_transit_gateway_route_table_propagation" "main" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.base.id
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.base.id
}

resource "aws_flow_log" "main" {
  vpc_id               = aws_vpc.base.id
  traffic_type         = "ALL"
  log_destination_type = "s3"
  log_destination      = aws_s3_bucket.base.arn
}

resource "aws_sqs_queue_policy" "main" {
  queue_url = aws_sqs_queue.base.url
  policy    = local.grant
}

resource "aws_sns_topic_policy" "main" {
  arn    = aws_sns_topic.base.arn
  policy = local.grant
}

resource "aws_shield_protection" "main" {
  name         = "main"
  resource_arn = aws_route53_zone.base.arn
}

resource "aws_vpc_endpoint" "main" {
  vpc_id       = aws_vpc.base.id
  service_name = "com.amazonaws.us-east-1.s3"
}

resource "aws_iam_openid_connect_provider" "main" {
  url            = "https://main.example.com"
  client_id_list = ["one"]
}

resource "aws_vpc_security_group_ingress_rule" "main" {
  security_group_id = aws_security_group.base.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_vpc_security_group_egress_rule" "main" {
  security_group_id = aws_security_group.base.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_s3_bucket_notification" "main" {
  bucket = aws_s3_bucket.base.id
  queue {
    queue_arn = aws_sqs_queue.base.arn
    events    = ["s3:ObjectCreated:*"]
  }
}

resource "aws_iam_policy_attachment" "main" {
  name       = "main"
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
  roles      = [aws_iam_role.base.name]
}

resource "aws_wafv2_web_acl" "main" {
  name  = "main"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "main"
    sampled_requests_enabled   = false
  }
}

resource "aws_instance" "main" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.base.id
}

resource "aws_iam_user_policy_attachment" "main" {
  user       = aws_iam_user.base.name
  policy_arn = aws_iam_policy.base.arn
}

resource "aws_ec2_tag" "main" {
  resource_id = aws_internet_gateway.base.id
  key         = "Tier"
  value       = "one"
}

resource "aws_default_security_group" "main" {
  vpc_id = aws_vpc.base.id
}

resource "aws_cloudwatch_log_metric_filter" "main" {
  name           = "main"
  log_group_name = aws_cloudwatch_log_group.base.name
  pattern        = "ERROR"
  metric_transformation {
    name      = "main"
    namespace = "Main"
    value     = "1"
  }
}

resource "aws_s3_bucket_public_access_block" "main" {
  bucket = aws_s3_bucket.base.id
}

resource "aws_kms_key_policy" "main" {
  key_id = aws_kms_key.base.id
  policy = local.grant
}

resource "aws_ecr_repository" "main" {
  name = "main"
}

resource "aws_launch_template" "main" {
  name     = "main"
  image_id = "ami-12c6146b"
}

resource "aws_lb_target_group" "main" {
  name     = "main"
  vpc_id   = aws_vpc.base.id
  port     = 80
  protocol = "HTTP"
}

resource "aws_iam_user" "main" {
  name = "main"
}

resource "aws_iam_group" "main" {
  name = "main"
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_s3_object" "main" {
  bucket  = aws_s3_bucket.base.id
  key     = "main"
  content = "one"
}

resource "aws_ebs_volume" "main" {
  availability_zone = "us-east-1a"
  size              = 10
}

resource "aws_dynamodb_table" "main" {
  name         = "main"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}
