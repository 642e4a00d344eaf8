fields = ["id", "page"]
