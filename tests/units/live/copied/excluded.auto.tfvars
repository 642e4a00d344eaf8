name = "excluded"
