from datetime import UTC, datetime, timedelta
from html import escape
from html.parser import HTMLParser

from ebbtide.cli.reporting.chart import MOST_BARS, Snapshot, chart


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_the_report_shows_sizes_signals_changes_and_runs(ebbtide, memory, clock, tmp_path):
    markup = '<script src="x.js"></script><img src=x> {{ 7 * 7 }}'
    memory.remember(markup, key="banner", subject="<i>site</i>")
    memory.remember("The banner is blank.", key="banner", subject="<i>site</i>")
    memory.remember_many(
        {"text": f"Backup {number} took {number + 40} s.", "importance": 0.3, "judge": False}
        for number in range(8)
    )
    clock.advance(days=90)
    run = next(each for each in memory.maintain().runs if each.changed)

    path = tmp_path / "report.html"
    assert ebbtide("report", "-o", path, "--json").json == {"path": str(path)}
    assert path.stat().st_mode & 0o077 == 0
    page = Page(path.read_text())
    health = memory.assess()
    shown = markup, "The banner is blank.", "A later value was given", run.summary, run.id
    for text in (*shown, *(signal.summary for signal in health.signals)):
        assert text in page.text
    bars = [value for name, value in page.attributes if name == "title" and "active" in value]
    assert " 9 active, 0 compressed" in bars[0]
    assert f" {health.sizes['active']} active" in bars[-1]
    assert health.sizes["active"] < 9
    assert not page.tags & {"script", "img", "link", "i"}
    assert not {name for name, _ in page.attributes} & {"src", "href"}


def test_an_empty_namespace_has_a_report(ebbtide, memory):
    ran = ebbtide("report", "-o", "-")
    assert escape(memory.namespace) in ran.out
    assert "No belief has ended." in ran.out


def test_a_long_history_keeps_its_first_and_last_bars():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    snapshots = [Snapshot(start + timedelta(hours=hour), {"active": hour}) for hour in range(500)]
    bars = chart(snapshots).bars
    assert MOST_BARS / 2 < len(bars) <= MOST_BARS
    assert (bars[0], bars[-1]) == (snapshots[0], snapshots[-1])
