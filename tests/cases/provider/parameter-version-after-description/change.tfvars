purpose = "Banner of the shop"
