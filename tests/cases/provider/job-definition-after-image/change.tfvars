release = "1.1"
