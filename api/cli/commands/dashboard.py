from typing import Annotated

from typer import Option

from steelyard.cli.options import StorePath


def dashboard(
    port: Annotated[
        int, Option("--port", metavar="N", min=1, max=65535, help="The port to serve on.")
    ] = 8501,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Beyond loopback, the dashboard only reads.")
    ] = "127.0.0.1",
    allow_code: Annotated[
        bool, Option("--allow-code", help="Let visitors launch and replay, whatever the host.")
    ] = False,
    store: StorePath = None,
) -> None:
    """Browse, compare and launch runs in a browser."""
    from steelyard.dashboard.server import serve
    from steelyard.results.store import open_store

    serve(open_store(store), host, port, allow_code)
