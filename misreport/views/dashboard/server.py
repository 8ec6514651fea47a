"""Serving the page from this process, to this machine alone."""

import errno
import os
import socket
import sys
import threading
import warnings
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from misreport.base.errors import InputError, missing_extra
from misreport.scenarios.schema import Scenario

if TYPE_CHECKING:
    from misreport.views.dashboard.choices import Choices

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost")
PAGE = "misreport.views.dashboard.page"
NEEDED = ("solara", "solara-assets", "altair", "ipyvuetify")


def serve(
    scenario: Scenario | None,
    *,
    port: int = 8765,
    open_browser: bool = True,
    reread: Callable[[], Scenario] | None = None,
) -> None:
    """Serve the dashboard until Ctrl-C. `scenario` comes first among those on offer.

    `reread` loads it again, so that Reset and a reload of the page follow edits of its files.
    """
    _check_extra()
    with suppress(KeyboardInterrupt), _listening(port) as listener:
        _run(_application(_opening(scenario, reread)), listener, open_browser)


def _check_extra() -> None:
    try:
        found = {name: version(name) for name in NEEDED}
    except PackageNotFoundError:
        found = {}
    # Mesa's own extra brings ipyvuetify 3, with which the page stays blank.
    if not found or int(found["ipyvuetify"].split(".")[0]) >= 3:
        raise missing_extra("The dashboard", "dashboard")


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"port: must be from 0 to 65535; got {port}.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise InputError(f"port {port} {why}. Choose another with --port.") from None


def _opening(given: Scenario | None, reread: Callable[[], Scenario] | None) -> "Choices":
    """A newcomer's choices, once it is sure that they can be played."""
    from misreport.views.dashboard.choices import Choices, menu_of
    from misreport.views.dashboard.side_by_side import SideBySide

    menu = menu_of(given)
    with closing(SideBySide(Choices(menu, next(iter(menu)), reread))) as trial:
        if trial.problem:
            raise InputError(trial.problem)
    return trial.choices


def _application(opening: "Choices") -> Any:
    # Solara's server reads some of these as it is imported, so the order matters.
    import solara.settings
    from solara.server import settings

    settings.telemetry.mixpanel_enable = False
    settings.main.mode = "production"  # otherwise the page calls solara.dev
    settings.theme.show_banner, settings.theme.title = False, "misreport"
    settings.kernel.cull_timeout = "20s"  # a tab that vanishes unannounced plays on until then
    solara.settings.assets.proxy = True  # scripts come from solara-assets, and not from a CDN
    os.environ["SOLARA_APP"] = PAGE
    # Warnings about Mesa's code and about embedding the page, which users can do nothing with.
    solara.settings.main.check_hooks = "off"
    warnings.filterwarnings("ignore", "Cookies with samesite=none")

    from solara.server.starlette import app

    from misreport.views.dashboard import page

    page.CHOICES.clear()
    page.CHOICES[page.NEWCOMER] = opening
    return _for_local_pages(app)


def _for_local_pages(app: Any) -> Any:
    """Loopback alone would still let any site open in the user's browser read the dashboard."""
    from starlette.responses import PlainTextResponse

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = {key: value.decode("latin-1") for key, value in scope.get("headers", ())}
        host = f"http://{headers.get(b'host', HOST)}"
        if urlsplit(host).hostname in LOCAL_NAMES and headers.get(b"origin", host) == host:
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(f"Open the dashboard at {HOST}.", 403)(scope, receive, send)

    return guarded


def _run(app: Any, listener: socket.socket, open_browser: bool) -> None:
    import uvicorn

    address = f"http://{HOST}:{listener.getsockname()[1]}"
    print(f"The dashboard is at {address}. Ctrl-C stops it.", file=sys.stderr, flush=True)
    if open_browser:
        # The socket already listens, so an early browser waits. A text browser would block.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])
