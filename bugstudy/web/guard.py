"""Keep other sites out: they can neither post to the page, read it, nor frame it."""

import re

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

#: A browser lets no other site add this header without first asking us, and we never agree.
PAGE_HEADER = "X-Bugstudy-Page"

# Any port, because a tunnel may forward another one here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.I)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def protect(app: Flask) -> None:
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)


def _refuse_other_sites() -> None:
    host = request.headers.get("Host", "")
    # A site that points its own name at 127.0.0.1 would otherwise count as the same origin.
    if not _LOOPBACK.fullmatch(host):
        raise Forbidden("The labelling page answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise Forbidden("Other sites may not use the labelling page.")
    # A link may open a page, which is an empty shell. Only the page itself gets at the study.
    if request.path.startswith("/api/") and (
        PAGE_HEADER not in request.headers
        or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
    ):
        raise Forbidden("Only the labelling page itself may make this request.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
