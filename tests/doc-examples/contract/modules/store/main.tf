variable "name" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

variable "backup_vault_arn" {
  type    = string
  default = null
}

resource "aws_efs_file_system" "this" {
  creation_token = var.name
}

resource "aws_efs_mount_target" "this" {
  count = length(var.subnet_ids)

  file_system_id = aws_efs_file_system.this.id
  subnet_id      = var.subnet_ids[count.index]
}

resource "aws_efs_backup_policy" "this" {
  count = var.backup_vault_arn == null ? 0 : 1

  file_system_id = aws_efs_file_system.this.id

  backup_policy {
    status = "ENABLED"
  }
}
