"""From the bytes of any supported format to one table of text cells."""
