import pytest
from playwright.sync_api import expect

from benchmarks.screenshot import find_chromium, launch_chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")  # Playwright runs an event loop, which would conflict with other modules' loops
def browser():
    if not (program := find_chromium()):
        pytest.skip("there is no chromium on PATH")
    with launch_chromium(program) as running:
        yield running


@pytest.fixture(scope="module")
def context(browser, server):
    return browser.new_context(base_url=str(server.client.base_url), reduced_motion="reduce")


@pytest.fixture
def page(context, server):
    """A blank tab. Its test fails on a script error, a security policy violation, or a request to another host."""
    tab, errors, allowed_prefixes = context.new_page(), [], (str(server.client.base_url), "data:", "blob:")
    listeners = {  # on the context, which includes the tabs that this one opens
        "weberror": lambda event: errors.append(event.error),
        "console": lambda message: "Content Security Policy" in message.text and errors.append(message.text),
        "request": lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url),
    }
    for name, listener in listeners.items():
        context.on(name, listener)
    yield tab
    tab.close()
    for name, listener in listeners.items():
        context.remove_listener(name, listener)
    assert not errors
