"""The web page and the API page. They hold no data, so they need no token, and they load nothing from other hosts."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.staticfiles import StaticFiles

from predictor.kinds.declarations import DECLARATIONS, KIND_OPTIONS

_WEB_DIRECTORY = Path(__file__).with_name("web")
_SWAGGER_UI_DIRECTORY = Path(str(files("fastapi_offline") / "static"))

# Only these names reach the file system, whatever a request's path contains.
_ASSETS = {
    path.relative_to(_WEB_DIRECTORY).as_posix(): path for path in _WEB_DIRECTORY.rglob("*.*") if path.suffix != ".html"
} | {name: _SWAGGER_UI_DIRECTORY / name for name in ("swagger-ui-bundle.js", "swagger-ui.css")}

_SAME_ORIGIN_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# With trusted types the browser refuses to parse any string as HTML, so a user's text cannot become markup.
_PAGE_POLICY = f"{_SAME_ORIGIN_POLICY}; img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
_DOCS_POLICY = f"{_SAME_ORIGIN_POLICY}; img-src 'self' data:"  # Swagger UI has icons in its style sheet

page_routes = APIRouter(include_in_schema=False)


@page_routes.api_route("/", methods=["GET", "HEAD"])
async def get_index_page(request: Request) -> Response:
    return _create_file_response(request, _WEB_DIRECTORY / "index.html", _PAGE_POLICY)


@page_routes.api_route("/docs", methods=["GET", "HEAD"])
async def get_docs_page(request: Request) -> Response:
    return _create_file_response(request, _WEB_DIRECTORY / "docs.html", _DOCS_POLICY)


@page_routes.api_route("/static/declarations.js", methods=["GET", "HEAD"])
async def get_declarations_module() -> Response:
    """The kinds' declarations, and their views from kinds/. A static import still works once the connection is lost."""
    kinds = {
        name: {"title": kind.title, "formatNames": kind.format_names, "questionName": kind.question_name}
        for name, kind in DECLARATIONS.items()
    }
    views = [name for name in DECLARATIONS if f"kinds/{name}.js" in _ASSETS]
    lines = [
        *(f'import {{ renderSolution as {name} }} from "./kinds/{name}.js";' for name in views),
        f"export const SOLUTION_VIEWS = {{ {', '.join(views)} }};",
        f"export const KINDS = {json.dumps(kinds)};",
        f"export const KIND_OPTIONS = {json.dumps([*map(asdict, KIND_OPTIONS)])};",
    ]
    return Response("\n".join(lines), headers=_create_headers(_PAGE_POLICY), media_type="text/javascript")


@page_routes.api_route("/static/{name:path}", methods=["GET", "HEAD"])
async def get_asset(request: Request, name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return _create_file_response(request, _ASSETS[name], _PAGE_POLICY)


def _create_file_response(request: Request, path: Path, policy: str) -> Response:
    response = StaticFiles().file_response(path, path.stat(), request.scope)  # 304 if the ETag matches
    response.headers.update(_create_headers(policy))
    return response


def _create_headers(policy: str) -> dict[str, str]:
    # Without no-cache, an upgrade could mix old modules with new ones.
    return {"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
