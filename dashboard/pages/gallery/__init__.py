"""The gallery: the method shown on data that belongs to nobody."""

from dashboard.pages.gallery.layout import PAGES, register

__all__ = ["PAGES", "register"]
