output "script" {
  value = templatefile("${path.module}/files/start.sh", { host = "example.com" })
}
