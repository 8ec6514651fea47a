"""The live dashboard. The modules that need solara are imported only when it is served."""

from misreport.views.dashboard.server import serve

__all__ = ["serve"]
