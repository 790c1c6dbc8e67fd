"""Tables, migrations and the connection to them."""
