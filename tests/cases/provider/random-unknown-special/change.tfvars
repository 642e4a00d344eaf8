allowed = "-_"
