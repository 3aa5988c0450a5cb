import re
import shlex
from datetime import UTC, datetime, timedelta
from html import escape, unescape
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
    for text in (*shown, *(each.summary for each in health.signals if each.measured is not None)):
        assert text in page.text
    bars = [value for name, value in page.attributes if name == "title" and "active" in value]
    assert " 9 active, 0 compressed" in bars[0]
    assert f" {health.sizes['active']} active" in bars[-1]
    assert health.sizes["active"] < 9
    assert not page.tags & {"script", "img", "link", "i"}
    assert not {name for name, _ in page.attributes} & {"src", "href"}


def test_an_empty_namespace_says_so_and_shows_no_gauge(ebbtide, memory):
    page = ebbtide("report", "-o", "-").out
    assert escape(memory.namespace) in page
    assert "This namespace is empty." in page
    assert ("class", "gauge") not in Page(page).attributes


def test_the_report_opens_with_what_needs_attention_and_its_commands_work(
    ebbtide, connect, memory, literal_judge
):
    odd = connect(f"{memory.namespace} R&D's $HOME")
    odd.remember("The wiki is Moin.", pinned=True)
    for text in ("The wiki is Doku.", "Ines speaks Basque.", "Ines speaks Welsh."):
        odd.remember(text)
    odd.update_policy(paused=True)

    def opening():
        return ebbtide("report", "-o", "-", "-n", odd.namespace).out.partition("Size by state")[0]

    page = opening()
    for named in ("1 open dispute", "Moin", "Doku", "1 retirement", "Basque", "Welsh", "paused"):
        assert named in page
    wanted = "The newer is true|Start it again"
    commands = re.findall(f"(?:{wanted})</span><code>ebbtide (.*?)</code>", page)
    commands += re.findall("<code>ebbtide (keep-both .*?)</code>", page)[-1:]
    assert [ebbtide(*shlex.split(unescape(each))).code for each in commands] == [0, 0, 0]
    assert {each.text for each in odd.list()} == {
        "The wiki is Doku.",
        "Ines speaks Basque.",
        "Ines speaks Welsh.",
    }
    assert not re.search("open dispute|no one has reviewed|paused", opening())


def test_a_sound_namespace_needs_no_attention(ebbtide, memory):
    memory.remember("The wiki is Moin.")
    assert "Nothing needs attention." in ebbtide("report", "-o", "-").out


def test_a_long_history_keeps_its_first_and_last_bars():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    snapshots = [Snapshot(start + timedelta(hours=hour), {"active": hour}) for hour in range(500)]
    bars = chart(snapshots).bars
    assert MOST_BARS / 2 < len(bars) <= MOST_BARS
    assert (bars[0], bars[-1]) == (snapshots[0], snapshots[-1])
