"""Data in, Plotly figure out. Figures are plain dicts, which are the quickest to send."""
