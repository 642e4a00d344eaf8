motto = "Fresh hourly"
