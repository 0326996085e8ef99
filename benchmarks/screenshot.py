"""Take the README's screenshot of the web page: python -m benchmarks.screenshot"""

import io
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
from PIL import Image
from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.service import run_server

_MAX_BYTES = 150_000
_TIMEOUT_MS = 60_000


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def launch_chromium(executable: str) -> Iterator[Browser]:
    flags = ["--disable-gpu", "--disable-quic"]
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=executable, args=flags)) as browser,
    ):
        yield browser


@click.command()
@click.option("--out", type=Path, default=Path(__file__).parents[1] / "docs/plots/page.png")
@click.option("--example", default="Airport slots", show_default=True, help="One that takes longer than --after.")
@click.option(
    "--after", "after_s", default=1.5, show_default=True, help="The seconds of solving before the screenshot."
)
def main(out: Path, example: str, after_s: float) -> None:
    """Capture the page with a forecast and a running solve."""
    if not (executable := find_chromium()):
        raise click.ClickException("there is no chromium on PATH")
    with run_server() as server, launch_chromium(executable) as browser:
        page = browser.new_page(
            viewport={"width": 1200, "height": 700}, device_scale_factor=1.5, reduced_motion="reduce"
        )
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.get_by_role("button", name=example).click()
        expect(page.get_by_text("Each solver alone")).to_be_visible(timeout=_TIMEOUT_MS)
        page.get_by_role("button", name="Solve", exact=True).click()
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000 * after_s)
        screenshot = page.screenshot(full_page=True)
        if not page.get_by_role("progressbar").is_visible():
            raise click.ClickException("the solve ended before the screenshot: lower --after")
    out.parent.mkdir(parents=True, exist_ok=True)
    # A palette makes the file about a third of the size.
    Image.open(io.BytesIO(screenshot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(out, optimize=True)
    if (size := out.stat().st_size) > _MAX_BYTES:
        raise click.ClickException(f"{out} has {size:,} bytes, which is over {_MAX_BYTES:,}")
    click.echo(f"{out}: {size:,} bytes")


if __name__ == "__main__":
    main()
