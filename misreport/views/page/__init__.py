"""The report as one page of HTML, which needs no other file and no network."""

import base64
import io
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from misreport.sim.results import Result
from misreport.views.display import display_of
from misreport.views.page.primer import terms
from misreport.views.replay import SIDE, Replay
from misreport.views.style import Chart


def page(result: Result, figures: Mapping[str, Figure], replay: Replay | None) -> str:
    return _template().render(
        summary=result.summary,
        findings=result.findings,
        how_it_works=display_of(result.definition).how_it_works,
        terms=terms(result),
        pictures={name: _picture(figure) for name, figure in figures.items()},
        replay=replay,
        side=SIDE,
        panels=result.panels(),
        scenario=result.scenario_text,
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
    return environment.get_template("report.html.jinja")


def _picture(figure: Figure) -> dict[str, Any]:
    """An SVG image whose text stays text, so that the browser's fonts can show any script."""
    words = figure.get_suptitle()
    if isinstance(figure, Chart):
        figure.settle()
        words = f"{figure.finding}. {figure.note}".strip()
    # matplotlib takes these two only as settings. The salt makes a redrawn report the same.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "misreport"}):
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    width, height = (round(100 * inches) for inches in figure.get_size_inches())
    data = base64.b64encode(buffer.getvalue()).decode()
    return {"data": data, "words": words, "width": width, "height": height}
