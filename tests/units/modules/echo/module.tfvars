untyped = "module"
