"""Drives the real Neo4j Browser in Chromium, through the links that `ebbtide browse` gives.

Fails unless each saved query draws its beliefs in the style, and no request leaves the machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, Page, Route, expect, sync_playwright

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph.browser import FOLDER
from ebbtide_graph.private import read_endpoint

# With characters that a link or a Cypher string could mangle.
NAMESPACE = 'R&D #1; "ops" 100%'
STYLE = json.loads((FOLDER / "style.grass").read_text(encoding="utf-8"))
PATIENCE_MS = 120_000


def tell_a_story(memory: Client) -> Iterator[tuple[list[str], list[str]]]:
    """Yields arguments for `ebbtide browse`, with the labels that its picture must show."""

    def days_ago(days: int) -> datetime:
        return datetime.now(UTC) - timedelta(days=days)

    for days, host in ((150, "alder"), (131, "alder"), (96, "birch"), (41, "cedar")):
        memory.remember(f"The build host is {host}.", observed_at=days_ago(days))
    memory.remember("The staging cluster is in Frankfurt.", observed_at=days_ago(90), pinned=True)
    memory.remember("The staging cluster is in Dublin.", observed_at=days_ago(5))
    memory.remember_many(
        {
            "text": f"Log rotation freed {200 + 17 * night} MB on db-2.",
            "observed_at": days_ago(120 - night),
            "judge": False,
        }
        for night in range(8)
    )
    memory.dream()
    yield ["Which host builds?"], ["Active", "Retired", "Observation"]
    yield [], ["Active", "Retired"]
    yield ["--as-of", days_ago(145).isoformat()], ["Retired"]
    yield ["--query", "disputes"], ["Active"]
    yield ["--query", "last-run"], ["Run", "Event"]
    yield [next(each.id for each in memory.list() if each.is_abstraction)], ["Compressed"]


def link(home: Path, arguments: list[str]) -> str:
    command = [sys.executable, "-m", "ebbtide.cli", "browse", "--json", "-n", NAMESPACE]
    printed = subprocess.check_output([*command, *arguments], env={"EBBTIDE_HOME": str(home)})
    return str(json.loads(printed)["url"])


def watch_for_leaks(context: BrowserContext) -> list[str]:
    """Whatever the page's own policy lets out is stopped here, and noted."""
    leaks: list[str] = []

    def is_outside(url: str) -> bool:
        return urlsplit(url).hostname != "127.0.0.1"

    def stop(route: Route) -> None:
        leaks.append(route.request.url)
        route.abort()

    def watch(page: Page) -> None:
        page.on("websocket", lambda each: leaks.append(each.url) if is_outside(each.url) else None)

    context.route(is_outside, stop)
    context.on("page", watch)
    return leaks


def draw(page: Page, url: str, password: str | None, labels: list[str]) -> None:
    page.goto(url)
    if password:
        page.get_by_test_id("password").fill(password)
        page.get_by_test_id("connect").click()
    expect(page.get_by_test_id("frameCommand").filter(has_text=":style").first).to_be_attached()
    page.get_by_test_id("editor-Run").click()
    for label in labels:
        colour = STYLE[f"node.{label}"]["color"]
        expect(page.locator(f'g.node circle[fill="{colour}"]').first).to_be_attached()


def main(screenshot: Path | None) -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        sys.exit("Put chromium on the PATH, or its path in CHROMIUM.")
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        settings = Settings(
            home=home,
            address="127.0.0.1:0",
            api_key=None,
            upkeep=False,
            neo4j=Neo4jSettings(uri=None),
        )
        with (
            running_service(settings) as service,
            Client(NAMESPACE, address=service.address, api_key=service.api_key) as memory,
            sync_playwright() as playwright,
        ):
            endpoint = read_endpoint(home)
            assert endpoint
            context = playwright.chromium.launch(
                executable_path=chromium,
                args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            ).new_context(viewport={"width": 1280, "height": 800}, service_workers="block")
            context.set_default_timeout(PATIENCE_MS)
            leaks = watch_for_leaks(context)
            page = context.new_page()
            for number, (arguments, labels) in enumerate(tell_a_story(memory)):
                draw(page, link(home, arguments), None if number else endpoint.password, labels)
                print("Drew: ebbtide browse", *arguments, flush=True)
                if number == 0:
                    expect(page.locator("g.node").filter(has_text="birch").first).to_be_attached()
                    if screenshot:
                        page.wait_for_timeout(3000)  # For the layout to settle.
                        page.screenshot(
                            path=screenshot, clip={"x": 0, "y": 0, "width": 1280, "height": 614}
                        )
    if leaks:
        sys.exit(f"Browser called outside: {', '.join(leaks)}")
    print("Browser called nothing outside.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshot", type=Path, help="where to save the picture of a chain")
    main(parser.parse_args().screenshot)
