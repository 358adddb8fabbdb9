"""Tables as designers keep them."""
