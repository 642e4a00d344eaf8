size  = 4
zones = ["beside"]
