db_login = "abc"
