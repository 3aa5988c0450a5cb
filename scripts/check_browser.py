"""Opens in Chromium the links that `ebbtide browse` gives, and the page of `ebbtide report`.

Fails unless each picture and table shows what it should, the report fits a phone, and no request
leaves the machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Browser, Page, Route, expect, sync_playwright

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph.browser import FOLDER
from ebbtide_graph.private import PrivateNeo4j, read_endpoint

# With characters that a link or a Cypher string could mangle.
NAMESPACE = 'R&D #1; "ops" 100% +'
STYLE_FILE = FOLDER / "style.grass"
LABEL_OF_COLOUR = {
    rule["color"]: selector.removeprefix("node.")
    for selector, rule in json.loads(STYLE_FILE.read_text(encoding="utf-8")).items()
    if selector.startswith("node.") and "color" in rule
}
PATIENCE_MS = 60_000
LOG_LINES = 110
TWO_LINES_PX = 70
PHONE_PX = 390


@dataclass(frozen=True)
class View:
    """What one `ebbtide browse` must show."""

    name: str
    arguments: Sequence[str]
    # For each label, a word of each node in its colour. Other beliefs must not be drawn.
    nodes: Mapping[str, Sequence[str]]
    # Words that stand together in one row of the table, within sight.
    rows: Sequence[Sequence[str]]
    # A click on the first node must show this before any other property.
    first_property: str = ""


CHANGES = View(
    "changes",
    [],
    {
        "Active": ["cedar", "Fedora"],
        "Retired": ["alder", "birch", "Debian", "printer", "lift"],
        "Event": ["alder", "cedar", "key", "sold", "expired"],
    },
    [["showing 5 of 5"], ["alder", "→", "birch"], ["printer", "We sold it."], ["lift", "expired"]],
)


def days_ago(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def tell_a_story(memory: Client) -> Iterator[View]:
    for days, host in ((150, "alder"), (131, "alder"), (96, "birch"), (41, "cedar")):
        memory.remember(f"The build host is {host}.", observed_at=days_ago(days))
    memory.remember("The staging cluster is in Frankfurt.", observed_at=days_ago(90), pinned=True)
    memory.remember("The staging cluster is in Dublin.", observed_at=days_ago(5))
    printer = memory.remember("The printer is on floor two.", observed_at=days_ago(30)).memory
    memory.retract(printer.id, reason="We sold it.")
    memory.remember("The lift is closed.", observed_at=days_ago(20), expires_at=days_ago(10))
    memory.remember_conversation(
        [
            {"role": "user", "content": "I drive a green Skoda. Any tips for the winter?"},
            {"role": "assistant", "content": "Have you thought about winter tyres?"},
        ]
    )
    for days, system in ((50, "Debian"), (15, "Fedora")):
        memory.remember(f"The server web01 runs {system}.", key="os", observed_at=days_ago(days))
    memory.remember("We mirror web01 to web02.", observed_at=days_ago(12))
    memory.maintain()
    memory.remember_many(
        {
            "text": f"Log rotation freed {200 + 17 * night} MB on db-2.",
            "observed_at": days_ago(200 - night),
            "judge": False,
        }
        for night in range(LOG_LINES)
    )
    run = next(each for each in reversed(memory.dream().runs) if each.actions)
    [abstraction] = [each for each in memory.list() if each.is_abstraction]
    then = days_ago(60).date().isoformat()

    yield View(
        "chain",
        ["Which host builds?"],
        {
            "Active": ["cedar"],
            "Retired": ["alder", "birch"],
            "Observation": ["alder", "alder", "birch", "cedar"],
        },
        [["showing 3 of 3"], ["host is birch", f"{days_ago(96):%Y-%m-%d}", "cedar"]],
    )
    yield View(
        "held",
        ["Which host builds?", "--as-of", then],
        {"Retired": ["birch"], "Observation": ["birch"]},
        [[f"Held on {then}"], ["birch", "cedar"]],
    )
    yield View(
        "believed",
        ["--as-of", then],
        {"Active": ["Frankfurt", "rotation"], "Retired": ["birch"]},
        [[f"showing 100 of {LOG_LINES + 3}, and drawing 3"], ["birch", "retired"]],
    )
    yield View(
        "conversation",
        ["I drive a green Skoda."],
        {"Active": ["Skoda"], "Transcript": ["Skoda"]},
        [["showing 1 of 1"]],
    )
    yield View(
        "entity",
        ["web01"],
        {
            "Entity": ["web01", "web02", "Debian", "Fedora"],
            "Active": ["Fedora", "mirror"],
            "Retired": ["Debian"],
        },
        [["web01", "showing 3 of 3"], ["Debian", f"{days_ago(15):%Y-%m-%d}"]],
    )
    yield CHANGES
    yield View(
        "disputes",
        ["--query", "disputes"],
        {"Active": ["Frankfurt", "Dublin"], "Event": ["conflict"]},
        [["Frankfurt", "Dublin", "conflict", "confidence"]],
    )
    yield View(
        "abstraction",
        [abstraction.id],
        {"Active": ["rotation"], "Compressed": ["freed"] * 20},
        [[f"showing 100 of {LOG_LINES}, and drawing 20"], ["freed", "compressed"]],
        first_property=abstraction.text,
    )
    yield View(
        "last-run",
        ["--query", "last-run"],
        {"Run": ["finished"], "Active": ["rotation"], "Compressed": ["freed"] * 19},
        [[f"showing 100 of {sum(run.actions.values())}"], ["freed", "compress", "stands for"]],
    )
    memory.undo(run.id)
    yield View(
        "undone-run",
        ["--query", "last-run"],
        {"Run": ["undone"], "Event": []},
        [[run.id, "undone"], ["freed", "undone: compress", "now active"]],
    )


def ebbtide(environment: Mapping[str, str], *arguments: str) -> str:
    command = [sys.executable, "-m", "ebbtide.cli", *arguments, "-n", NAMESPACE]
    inherited = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    return subprocess.check_output(command, env={**inherited, **environment}, text=True)


def link(environment: Mapping[str, str], *arguments: str) -> str:
    return str(json.loads(ebbtide(environment, "browse", "--json", *arguments))["url"])


@contextmanager
def watched_page(chromium: Browser, width: int = 1280) -> Iterator[Page]:
    """Whatever the page's own policy lets out is stopped here, and fails the check."""
    leaks: list[str] = []

    def is_outside(url: str) -> bool:
        return urlsplit(url).hostname != "127.0.0.1"

    def stop(route: Route) -> None:
        leaks.append(route.request.url)
        route.abort()

    page = chromium.new_page(viewport={"width": width, "height": 800}, service_workers="block")
    page.set_default_timeout(PATIENCE_MS)
    page.context.route(is_outside, stop)
    page.on("websocket", lambda each: leaks.append(each.url) if is_outside(each.url) else None)
    yield page
    page.context.close()
    assert not leaks, f"The page called outside: {leaks}"


def log_in(page: Page, password: str) -> None:
    page.get_by_test_id("password").fill(password)
    page.get_by_test_id("connect").click()
    expect(page.get_by_text("You are connected as user")).to_be_attached()


def drop_file(page: Page, name: str, text: str) -> None:
    dragged = page.evaluate_handle(
        """([name, text]) => {
            const dragged = new DataTransfer()
            dragged.items.add(new File([text], name))
            return dragged
        }""",
        [name, text],
    )
    page.locator(".filedrop").dispatch_event("drop", {"dataTransfer": dragged})


def paste_query(page: Page, url: str) -> None:
    """In place of the last result. Opening the link would load all of Browser again."""
    result = page.get_by_test_id("frame").filter(has_text="For the Graph view")
    result.get_by_title("Close", exact=True).click()
    [query] = parse_qs(urlsplit(url).query)["arg"]
    drop_file(page, "query.cypher", query)
    page.get_by_text("Paste in editor").click()
    expect(page.get_by_test_id("activeEditor").locator(".view-line").nth(3)).to_be_attached()


def check_view(page: Page, view: View, screenshots: Path | None) -> None:
    expect(page.get_by_test_id("frameCommand").filter(has_text=":style").first).to_be_attached()
    page.get_by_test_id("editor-Run").click()
    page.get_by_test_id("cypherFrameSidebarVisualization").click()
    expect(page.locator("g.node").first).to_be_attached()
    for check, part in ((check_picture, ""), (check_table, "-table")):
        try:
            check(page, view)
        finally:
            if screenshots:
                page.wait_for_timeout(0 if part else 1500)  # For the layout to settle.
                page.screenshot(
                    path=screenshots / f"{view.name}{part}.png",
                    clip={"x": 0, "y": 0, "width": 1280, "height": 614},
                )
    print(f"Checked {view.name}: ebbtide browse", *view.arguments, flush=True)


def check_picture(page: Page, view: View) -> None:
    drawn = page.locator("g.node").evaluate_all(
        """nodes => nodes.map(node =>
            [node.querySelector('circle.b-outline').getAttribute('fill'), node.textContent])"""
    )
    beliefs = ("Active", "Retired", "Compressed", "Suppressed", "Archived", "Transcript")
    for label in {*beliefs, *view.nodes}:
        words = view.nodes.get(label, [])
        captions = [caption for colour, caption in drawn if LABEL_OF_COLOUR[colour] == label]
        problem = f"{view.name}: the {label} nodes are {captions}, not {words}"
        assert len(captions) == len(words), problem
        for word in words:
            assert sum(word in each for each in captions) >= words.count(word), problem
    if view.first_property:
        page.locator("g.node").first.dispatch_event("click")
        properties = page.get_by_test_id("viz-details-pane-properties-table").locator("tr")
        # Browser puts its own two ids first.
        expect(properties.nth(2)).to_contain_text(view.first_property[:100])
        expect(properties.nth(2)).to_be_in_viewport()


def check_table(page: Page, view: View) -> None:
    page.get_by_test_id("cypherFrameSidebarTable").click()
    rows = page.locator(".relatable__table-body-row")
    expect(rows.last).to_contain_text("For the Graph view")
    *measured, _ = rows.evaluate_all(
        """rows => rows.map(row => [
            row.offsetHeight,
            [...row.querySelectorAll('td > span')]
                .filter(cell => cell.getBoundingClientRect().right <= innerWidth)
                .map(cell => cell.textContent).join(' ')
        ])"""
    )
    assert max(height for height, _ in measured) <= TWO_LINES_PX, f"{view.name}: {measured}"
    in_sight = [text for _, text in measured]
    for words in view.rows:
        is_found = any(all(word in row for word in words) for row in in_sight)
        assert is_found, f"{view.name}: no row shows {words} among {in_sight[:10]}"


def check_report(page: Page, html: str, screenshots: Path | None) -> None:
    page.set_content(html)
    if screenshots:
        page.screenshot(path=screenshots / "report.png", full_page=True)
    expect(page.locator("h2").first).to_have_text("What needs attention")
    for words in ("1 open dispute", "Frankfurt", "Dublin", "ebbtide resolve"):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    for words in ("ebbtide keep-both", "ebbtide review", "We sold it.", "dream, undone"):
        expect(page.get_by_text(words).first).to_be_visible()
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_PX
    columns = page.locator(".pair > :not(code), li")
    assert min(columns.evaluate_all("all => all.map(each => each.offsetWidth)")) > PHONE_PX * 0.75
    print(f"Checked the report at {PHONE_PX} px.", flush=True)


def check_private_neo4j(chromium: Browser, settings: Settings, screenshots: Path | None) -> None:
    environment = {"EBBTIDE_HOME": str(settings.home)}
    with (
        running_service(settings) as service,
        Client(NAMESPACE, address=service.address, api_key=service.api_key) as memory,
    ):
        endpoint = read_endpoint(settings.home)
        assert endpoint
        with watched_page(chromium) as page:
            for number, view in enumerate(tell_a_story(memory)):
                url = link(environment, *view.arguments)
                if number == 0:
                    page.goto(url)
                    log_in(page, endpoint.password)
                else:
                    paste_query(page, url)
                check_view(page, view, screenshots)
        with watched_page(chromium, PHONE_PX) as page:
            check_report(page, ebbtide(environment, "report", "-o", "-"), screenshots)


def check_own_neo4j(chromium: Browser, settings: Settings) -> None:
    """The same graph, on a server that `browse` knows only by NEO4J_URI and that sets no style."""
    server = PrivateNeo4j(settings.home, settings.cache, mirror=settings.maven_mirror)
    with (
        patch("ebbtide_graph.private.home.style_command", return_value=""),
        server,
        watched_page(chromium) as page,
    ):
        endpoint = server.start()
        environment = {"EBBTIDE_HOME": str(settings.home / "other"), "NEO4J_URI": endpoint.uri}
        page.goto(link(environment, "--http-url", endpoint.http_url))
        log_in(page, endpoint.password)
        drop_file(page, STYLE_FILE.name, STYLE_FILE.read_text(encoding="utf-8"))
        print("With NEO4J_URI:", end=" ")
        check_view(page, CHANGES, None)


def main(screenshots: Path | None) -> None:
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        sys.exit("Put chromium on the PATH, or its path in CHROMIUM.")
    expect.set_options(timeout=PATIENCE_MS)
    # These servers are short-lived, so the JVM's optimising compiler only costs time.
    os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        settings = Settings(
            home=Path(home),
            address="127.0.0.1:0",
            api_key=None,
            upkeep=False,
            neo4j=Neo4jSettings(uri=None),
        )
        chromium = playwright.chromium.launch(
            executable_path=program,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        check_private_neo4j(chromium, settings, screenshots)
        check_own_neo4j(chromium, settings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each view")
    main(parser.parse_args().screenshots)
