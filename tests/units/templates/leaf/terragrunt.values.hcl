size  = 0
zones = ["overwritten"]
