"""The application: its routes and its description."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any, Literal

from fastapi import APIRouter, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from coastlock.api.errors import error_docs, handle_errors
from coastlock.api.guard import changes_models, is_open
from coastlock.api.middleware import RequestMiddleware
from coastlock.api.routes import atlas, console, dwells, inference, models, probes, scans

_KEYS = {
    "apiKey": "COASTLOCK_API_KEY, where it is set. The admin key is accepted too.",
    "adminKey": "COASTLOCK_ADMIN_KEY, or the file `admin.key` in the data folder.",
}

# The reference's scripts come from a package, since radar sites are offline.
_docs = APIRouter(prefix="/docs", include_in_schema=False)


@_docs.get("")
async def page() -> HTMLResponse:
    return get_swagger_ui_html(
        title="Coastlock API",
        openapi_url="openapi.json",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"validatorUrl": None},
    )


@_docs.get("/")
async def page_with_slash() -> RedirectResponse:
    return RedirectResponse("../docs")


@_docs.get("/{name}")
def asset(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> FileResponse:
    return FileResponse(str(files("fastapi_swagger.resources") / name))


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the keys, which the guard checks where FastAPI cannot see it."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {
            name: {"type": "http", "scheme": "bearer", "description": description}
            for name, description in _KEYS.items()
        }
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                if is_open(path):
                    operation["responses"].pop("401", None)
                else:
                    key = "adminKey" if changes_models(method.upper(), path) else "apiKey"
                    operation["security"] = [{key: []}]
        return document


def create_app() -> FastAPI:
    """It can only describe itself until `serve` has filled its `state`."""
    app = _App(
        title="Coastlock",
        summary="Coordinate registration for sky-wave radar, from sea and land clutter.",
        version=version("coastlock"),
        responses=error_docs(400, 401, 403),
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(RequestMiddleware)
    handle_errors(app)
    for routes in (inference, dwells, scans, atlas, models, probes, console):
        app.include_router(routes.router)
    app.include_router(_docs)
    return app
