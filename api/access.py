"""Access control: the bearer token, if one is set, and the rejection of cross-site requests."""

import secrets
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from api.errors import ForbiddenError
from api.service import get_service
from problems.errors import ErrorCode

_bearer = HTTPBearer(auto_error=False, description="Needed only if the server was given HARDCAST_TOKEN.")


async def require_token(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    token, received = get_service(request).settings.token, bearer.credentials if bearer else ""
    if token and not secrets.compare_digest(received.encode(), token.get_secret_value().encode()):
        detail = "the token is wrong" if bearer else "send the token as the header Authorization: Bearer TOKEN"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def reject_cross_site_request(request: Request) -> None:
    """Browsers post forms cross-origin without a preflight, so any page could otherwise overload a local server."""
    origin, fetch_site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if fetch_site:
        is_cross_site = fetch_site not in ("same-origin", "none")
    else:  # browsers send Sec-Fetch-Site only to HTTPS and loopback addresses
        is_cross_site = origin is not None and origin.partition("://")[2] != request.headers.get("host")
    if is_cross_site:
        raise ForbiddenError("a page of another site may not start work here", ErrorCode.CROSS_SITE_REQUEST)
