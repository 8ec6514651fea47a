"""The report as one page of HTML, which needs no other file and no network."""

from collections.abc import Mapping
from html import escape

from matplotlib.figure import Figure

from misreport.sim.results import Result


def page(result: Result, figures: Mapping[str, Figure]) -> str:
    return f"<!doctype html><title>{escape(result.summary['title'])}</title>{result._repr_html_()}"
