"""Small controls that the pages of studies and evaluations share."""

from collections.abc import Iterable

from dash import dcc, html

from dashboard.components.layout import aria


def tabs(label: str, links: Iterable[tuple[str, str, bool]]) -> html.Nav:
    """Each link is its text, its address and whether it is the current one."""
    drawn = [dcc.Link(text, href=href, className="current" * here) for text, href, here in links]
    return html.Nav(drawn, className="study-tabs no-print", **aria(label=label))


def confirmed_button(id: str, label: str, question: str) -> dcc.ConfirmDialogProvider:
    """Its `submit_n_clicks` rises once the visitor has said yes to the question."""
    return dcc.ConfirmDialogProvider(html.Button(label, className="button"), id, question)
