"""The web application and the `ime` command."""
