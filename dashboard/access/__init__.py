"""Accounts, signing in, and the one guard in front of every route and callback."""
