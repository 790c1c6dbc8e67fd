"""The experiments of the IME paper (Štrumbelj, Kononenko and Robnik Šikonja, 2009)."""
