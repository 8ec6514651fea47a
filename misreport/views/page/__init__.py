"""The report as one page of HTML, which needs no other file and no network."""

import base64
import io
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from misreport.sim.results import Result
from misreport.views.display import display_of
from misreport.views.fonts import any_script
from misreport.views.page.primer import role_names, split_terms
from misreport.views.page.recipe import recipe
from misreport.views.replay import SIDE, Replay
from misreport.views.style import Chart


def page(result: Result, figures: Mapping[str, Figure], replay: Replay | None) -> str:
    display = display_of(result.definition)
    answer_terms, other_terms = split_terms(result)
    return _template().render(
        summary=result.summary,
        findings=result.findings,
        answer_terms=answer_terms,
        how_it_works=display.how_it_works,
        role_names=role_names(result),
        terms=other_terms,
        source=display.source,
        pictures=[(name, _picture(figure)) for name, figure in figures.items()],
        replay=replay,
        side=SIDE,
        panels=result.panels(),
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
    return environment.get_template("report.html.jinja")


def _picture(figure: Figure) -> dict[str, Any]:
    """An SVG image whose text stays text, so that the browser's fonts can show any script."""
    finding, note, head = figure.get_suptitle(), "", 0.0
    if isinstance(figure, Chart):
        figure.settle()
        finding, note, head = figure.finding, figure.note, figure.head / figure.get_figwidth()
    # matplotlib takes these two only as settings. The salt makes a redrawn report the same.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "misreport"}):
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    width, height = (round(100 * inches) for inches in figure.get_size_inches())
    data = base64.b64encode(buffer.getvalue()).decode()
    described = {
        "finding": finding.removesuffix("."),
        "note": note,
        "head": head,
        "spots": _tooltips(figure),
    }
    return {"data": data, "width": width, "height": height, **described}


def _tooltips(figure: Figure) -> list[dict[str, str]]:
    """Where the labels that were cut short lie, so that pointing at one shows its whole name."""
    if not isinstance(figure, Chart) or not figure.whole_names:
        return []
    figure.draw_without_rendering()
    spots = []
    for text in figure.findobj(Text):
        if text.get_visible() and (name := figure.whole_names.get(text.get_text())):
            with any_script():
                box = text.get_window_extent().transformed(figure.transFigure.inverted())
            place = "left: {:.1%}; bottom: {:.1%}; width: {:.1%}; height: {:.1%}"
            spots.append({"name": name, "place": place.format(*box.bounds)})
    return spots
