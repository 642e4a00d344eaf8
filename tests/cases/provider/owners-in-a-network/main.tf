terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_vpc" "peer" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "main" {
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.1.0/24"
  availability_zone = "us-east-1a"
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group" "ingress" {
  vpc_id = aws_vpc.main.id
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_vpc_security_group_ingress_rule" "more" {
  security_group_id = aws_security_group.ingress.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_security_group" "older_ingress" {
  vpc_id = aws_vpc.main.id
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_security_group_rule" "ingress" {
  security_group_id = aws_security_group.older_ingress.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.0.0.0/8"]
}

resource "aws_network_acl" "ingress" {
  vpc_id = aws_vpc.main.id
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    from_port  = 443
    to_port    = 443
    cidr_block = "10.0.0.0/8"
  }
}

resource "aws_network_acl_rule" "ingress" {
  network_acl_id = aws_network_acl.ingress.id
  rule_number    = 200
  rule_action    = "allow"
  protocol       = "tcp"
  from_port      = 80
  to_port        = 80
  cidr_block     = "10.0.0.0/8"
}

resource "aws_security_group" "egress" {
  vpc_id = aws_vpc.main.id
  egress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_vpc_security_group_egress_rule" "more" {
  security_group_id = aws_security_group.egress.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_security_group" "older_egress" {
  vpc_id = aws_vpc.main.id
  egress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_security_group_rule" "egress" {
  security_group_id = aws_security_group.older_egress.id
  type              = "egress"
  protocol          = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.0.0.0/8"]
}

resource "aws_network_acl" "egress" {
  vpc_id = aws_vpc.main.id
  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    from_port  = 443
    to_port    = 443
    cidr_block = "10.0.0.0/8"
  }
}

resource "aws_network_acl_rule" "egress" {
  network_acl_id = aws_network_acl.egress.id
  egress         = true
  rule_number    = 200
  rule_action    = "allow"
  protocol       = "tcp"
  from_port      = 80
  to_port        = 80
  cidr_block     = "10.0.0.0/8"
}

resource "aws_route_table" "main" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route" "more" {
  route_table_id         = aws_route_table.main.id
  destination_cidr_block = "192.0.2.0/24"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_ec2_managed_prefix_list" "main" {
  name           = "main"
  address_family = "IPv4"
  max_entries    = 5
  entry {
    cidr = "10.0.0.0/8"
  }
}

resource "aws_ec2_managed_prefix_list_entry" "more" {
  prefix_list_id = aws_ec2_managed_prefix_list.main.id
  cidr           = "192.0.2.0/24"
}

resource "aws_route_table" "first" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route_table" "second" {
  vpc_id = aws_vpc.main.id
}

resource "aws_vpc_endpoint" "main" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = [aws_route_table.first.id]
}

resource "aws_vpc_endpoint_route_table_association" "more" {
  vpc_endpoint_id = aws_vpc_endpoint.main.id
  route_table_id  = aws_route_table.second.id
}

resource "aws_instance" "disks" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
  ebs_block_device {
    device_name = "/dev/sdf"
    volume_size = 10
  }
}

resource "aws_ebs_volume" "more" {
  availability_zone = "us-east-1a"
  size              = 10
}

resource "aws_volume_attachment" "more" {
  instance_id = aws_instance.disks.id
  volume_id   = aws_ebs_volume.more.id
  device_name = "/dev/sdg"
}

resource "aws_launch_template" "main" {
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_lb_target_group" "first" {
  vpc_id   = aws_vpc.main.id
  port     = 80
  protocol = "HTTP"
}

resource "aws_lb_target_group" "second" {
  vpc_id   = aws_vpc.main.id
  port     = 80
  protocol = "HTTP"
}

resource "aws_autoscaling_group" "targets" {
  name                = "targets"
  target_group_arns   = [aws_lb_target_group.first.arn]
  min_size            = 0
  max_size            = 1
  vpc_zone_identifier = [aws_subnet.main.id]
  launch_template {
    id = aws_launch_template.main.id
  }
}

resource "aws_autoscaling_attachment" "more" {
  autoscaling_group_name = aws_autoscaling_group.targets.name
  lb_target_group_arn    = aws_lb_target_group.second.arn
}

resource "aws_autoscaling_group" "tags" {
  name                = "tags"
  min_size            = 0
  max_size            = 1
  vpc_zone_identifier = [aws_subnet.main.id]
  launch_template {
    id = aws_launch_template.main.id
  }
}

resource "aws_autoscaling_group_tag" "more" {
  autoscaling_group_name = aws_autoscaling_group.tags.name
  tag {
    key                 = "Tier"
    value               = "web"
    propagate_at_launch = false
  }
}

resource "aws_ec2_tag" "more" {
  resource_id = aws_vpc.peer.id
  key         = "Tier"
  value       = "web"
}
