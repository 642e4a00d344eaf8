environment = "staging"
replicas    = 3

services = {
  api = {
    port   = 8080
    health = { path = "/health", interval = 10 }
    zones  = ["a", "b"]
  }
  worker = {
    port  = 9090
    zones = ["c"]
  }
}
