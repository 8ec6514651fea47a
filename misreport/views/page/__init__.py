"""The report as one page of HTML, which needs no other file and no network."""

import base64
import io
import re
from collections.abc import Mapping
from functools import cache
from html import escape as html_escape
from typing import Any

import jinja2
import matplotlib
from jinja2.filters import do_mark_safe
from matplotlib.figure import Figure
from matplotlib.text import Text

from misreport.sim.results import Result
from misreport.sim.terms import brief_terms_in, terms_in
from misreport.views.display import display_of
from misreport.views.names import RIGHT_TO_LEFT
from misreport.views.page.recipe import recipe
from misreport.views.replay import SIDE, Replay
from misreport.views.style import Chart


def page(
    result: Result, figures: Mapping[str, Figure], narrow: Figure | None, replay: Replay | None
) -> str:
    """`narrow` is the first of the figures, as it is drawn for a phone."""
    display, panels, summary = display_of(result.definition), result.panels(), result.summary
    pictures = [(name, _picture(figure)) for name, figure in figures.items()]
    written = [picture["words"] for _, picture in pictures]
    answer_terms = brief_terms_in(result, [result.findings[0], *written[:1]])
    written += [text for panel in panels for text in panel.texts()]
    terms = terms_in(result, [*result.findings, *summary["notes"], display.how_it_works, *written])
    return _template().render(
        summary=summary,
        findings=result.findings,
        answer_terms=answer_terms,
        how_it_works=display.how_it_works,
        terms={term: text for term, text in terms.items() if text not in answer_terms.values()},
        source=display.source,
        pictures=pictures,
        repeats=bool(pictures) and pictures[0][1]["finding"] in result.findings[0],
        narrow=narrow and _picture(narrow),
        replay=replay,
        side=SIDE,
        panels=panels,
        recipe=recipe(result),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": vars}
    environment.filters["prose"] = _prose
    return environment.get_template("report.html.jinja")


def _prose(text: str) -> str:
    """Escaped, with what is typed shown as code, and right-to-left names kept in their places."""
    html = re.sub(r"`([^`]+)`", r"<code>\1</code>", html_escape(text))
    return do_mark_safe(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", html))


def _picture(figure: Figure) -> dict[str, Any]:
    """An SVG image whose text stays text, so that the browser's fonts can show any script."""
    finding, note, names = "", "", []
    if isinstance(figure, Chart):
        figure.settle()
        finding, note, names = figure.finding.removesuffix("."), figure.note, figure.cut_names
    # matplotlib takes these two only as settings. The salt makes a redrawn report the same.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "misreport"}):
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    width, height = (round(100 * inches) for inches in figure.get_size_inches())
    return {
        "data": base64.b64encode(buffer.getvalue()).decode(),
        "width": width,
        "height": height,
        "finding": " ".join(finding.split()),
        "title": finding or figure.get_suptitle(),
        "note": note,
        "names": names,
        "words": " ".join([finding, note, *(text.get_text() for text in figure.findobj(Text))]),
    }
