"""The Host check against DNS rebinding.

A site whose DNS name resolves to this server is same-origin for the browser, and only its Host header differs. So a
Host is accepted only if the operator has listed it, or if it cannot be a public DNS name.
"""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from api.errors import ForbiddenError, build_error_response
from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode

# None of these is delegated in the public DNS. Kubernetes names end in .svc or .cluster.local.
_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".svc", ".home.arpa")
_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]*)?")


class HostCheckMiddleware:
    """ASGI middleware, since a dependency would not cover /openapi.json."""

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed_names = {"localhost", *(name.lower().removesuffix(".") for name in allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        # Some health checks send no Host. A browser always does.
        if scope["type"] == "http" and not self._is_allowed(header := Headers(scope=scope).get("host", "localhost")):
            detail = f"the host {quote_excerpt(header)} may be another site; HARDCAST_ALLOWED_HOSTS can allow it"
            app = build_error_response(ForbiddenError(detail, ErrorCode.HOST_NOT_ALLOWED))
        await app(scope, receive, send)

    def _is_allowed(self, header: str) -> bool:
        if not (match := _HOST_AND_PORT.fullmatch(header.lower())):
            return False
        host = match[1] or match[2]
        name = host.removesuffix(".")
        is_single_label = "." not in host  # with a trailing dot it is a top-level domain, which may be public
        is_private = is_single_label or name.endswith(_PRIVATE_SUFFIXES)
        return name in self._allowed_names or is_private or _is_ip_address(name)


def is_loopback(host: str) -> bool:
    if _is_ip_address(host):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
