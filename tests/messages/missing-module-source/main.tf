module "queue" {
  source = "./modles/queue"
  name   = "jobs"
}
