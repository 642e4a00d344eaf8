theme = "dark"
