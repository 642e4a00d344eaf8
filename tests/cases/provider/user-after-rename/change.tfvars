login = "release"
