word       = "two"
has_stream = true
