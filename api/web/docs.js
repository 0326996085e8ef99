// Starts Swagger UI.

const spec = await (await fetch("openapi.json")).json();

// Only the browser knows the path prefix of a proxy.
spec.servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];

SwaggerUIBundle({ spec, dom_id: "#swagger-ui", validatorUrl: null });
