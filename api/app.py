"""The ASGI application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import metadata

from fastapi import FastAPI

from api.errors import register_error_handlers
from api.hosts import HostCheckMiddleware, is_loopback
from api.observability import ObservabilityMiddleware
from api.pages import page_routes
from api.routes import protected_router, public_router
from api.service import Service


def create_app(service: Service, host: str) -> FastAPI:
    """`host` is the address that the server binds to."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await service.close()

    package = metadata("hardcast")
    app = FastAPI(
        title="Hardcast",
        summary=package["Summary"],
        version=package["Version"],
        lifespan=lifespan,
        docs_url=None,  # FastAPI's default page loads Swagger UI from a CDN
        redoc_url=None,
    )
    app.state.service, settings = service, service.settings
    app.include_router(protected_router)
    app.include_router(public_router)
    app.include_router(page_routes)
    # A DNS rebinding page lacks the token, so a non-loopback server with a token accepts any Host header.
    if settings.allowed_hosts or not settings.token or is_loopback(host):
        app.add_middleware(HostCheckMiddleware, allowed_hosts=settings.allowed_hosts)
    app.add_middleware(ObservabilityMiddleware, metrics=service.metrics)
    register_error_handlers(app)
    return app
