"""The pure rules behind abstractions: templates, wording and tests of significance."""

from random import Random

import pytest

from ebbtide.abstraction.rules import patterns
from ebbtide.abstraction.rules.patterns import DAY, Remark
from ebbtide.abstraction.rules.summaries import statement
from ebbtide.reading.templates import shape

A_MONDAY = 2900 * 7 * DAY + 4 * DAY


def have_one_shape(one, other, **options):
    shapes = {shape(each, "", "", "{}", **options) for each in (one, other)}
    return len(shapes) == 1 and None not in shapes


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lost 10.0.0.1:80 after 3 tries", "Lost 10.2.0.7:443 after 12 tries"),
        ("Cannot open /srv/a.txt: no such file", "Cannot open /home/b: no such file"),
        ("Deleted part_-17 part_9", "Deleted part_4"),
        ("Job 17 is running late by 5 min.", "Job 18 is running late by 9 min."),
        ("Removed 12 files older than 3 days", "Removed 40 files older than 9 days"),
        ("任务17超时", "任务18超时"),
    ],
)
def test_other_values_fill_one_template(one, other):
    assert have_one_shape(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Job 17 finished.", "Job 18 crashed."),
        ("retries=3", "workers=3"),
        ("17", "18"),
    ],
)
def test_other_words_do_not(one, other):
    assert not have_one_shape(one, other)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("The load on web-3 is 81%.", "The load on web-3 is 95%.", True),
        ("Boiler 2 pressure: 1.4 bar", "Boiler 2 pressure: 1.1 bar", True),
        ("The load on web-3 is 81%.", "The load on web-4 is 95%.", False),
        ("Rack 14 is full.", "Rack 15 is full.", False),
        ("K-31 limps.", "K-32 limps.", False),
        ("There is no alarm in room 4.", "There is no alarm in room 5.", False),
        ("Backups are off on web-3.", "Backups are off on web-4.", False),
    ],
)
def test_states_share_a_shape_only_if_they_are_about_one_thing(one, other, expected):
    assert have_one_shape(one, other, is_a_state=True) is expected


def test_shapes_are_those_that_format_1_stored():
    assert shape("Scrub took 10 ms.", "", "", "{}") == "3dad707d385ba3178f692bdb"
    load = "The load on web-3 is 81%."
    assert shape(load, "", "", "{}", is_a_state=True) == "d778b9d4dea8ecd6a6636dd3"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Disk 2 failed in 5s", "Disk 10 failed in 5s"], "Disk <2 or 10> failed in 5s."),
        ([f"Took {n}ms." for n in range(5, 200, 10)], "Took <5ms to 195ms>."),
        ([f"Sent 0x{n}f." for n in range(10, 30)], "Sent <20 values such as 0x10f>."),
        (["It rains.", "It pours down."], "It pours down. Also put as “It rains.”"),
    ],
)
def test_a_statement_shows_what_is_shared_and_what_varies(texts, expected):
    assert statement(texts, is_complete=True).text == expected


def test_a_weekday_is_named_and_one_burst_is_no_pattern():
    fridays = [A_MONDAY + (7 * week + 4) * DAY + at for week in range(6) for at in range(4)]
    strays = [A_MONDAY + day * DAY for day in (1, 9, 16, 27)]
    assert patterns.weekly_rhythm(fridays + strays).when == "on Fridays"
    assert patterns.weekly_rhythm([fridays[0]] * 1000 + strays) is None


def test_an_hour_of_the_day_is_named():
    nights = [A_MONDAY + day * DAY + 2 * 3600 for day in range(9)]
    assert patterns.daily_rhythm(nights).when == "between 00:00 and 04:00 UTC"


def test_chance_seldom_makes_a_pattern():
    random, claims = Random(1), 0
    topics = ["backup", "deploy", "invoice", "meeting", "lunch", "patch", "audit", "hiring"]

    def on_a_working_day():
        return A_MONDAY + (7 * random.randrange(10) + random.randrange(5)) * DAY

    for _ in range(200):
        bursts = [on_a_working_day() + random.randrange(DAY - 60) for _ in range(15)]
        times = [at + second for at in bursts for second in range(random.choice((1, 1, 3, 9)))]
        remarks = [
            Remark("mem", random.choice(topics), on_a_working_day() + random.randrange(DAY))
            for _ in range(120)
        ]
        found = patterns.weekly_rhythm(times), patterns.daily_rhythm(times)
        claims += any(found) or bool(patterns.companion(times, ["It is slow."], remarks))
    assert claims <= 6
