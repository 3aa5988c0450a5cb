"""The pure rules behind abstractions: templates, wording and tests of significance."""

from random import Random

import pytest
from ebbtide.reading.distinct import are_separate

from ebbtide.abstraction.rules import patterns
from ebbtide.abstraction.rules.patterns import DAY, Remark
from ebbtide.abstraction.rules.summaries import statement
from ebbtide.reading.templates import shape

A_MONDAY = 2900 * 7 * DAY + 4 * DAY


def have_one_shape(one, other):
    shapes = {shape(each, "", "", "{}") for each in (one, other)}
    return len(shapes) == 1 and None not in shapes


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lost 10.0.0.1:80 after 3 tries", "Lost 10.2.0.7:443 after 12 tries"),
        ("Cannot open /srv/a.txt: no such file", "Cannot open /home/b: no such file"),
        ("Deleted part_-17 part_9", "Deleted part_4"),
        ("Job 17 is running late by 5 min.", "Job 18 is running late by 9 min."),
        ("The load on web-3 is 81%.", "The load on web-3 is 95%."),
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
        ("Ana: Desk 4 is by window 2.", "Ana: Desk 5 is by window 3."),
        ("Room 12 seats 40 people.", "Room 14 seats 8 people."),
        ("Server web-3 is at 10.0.0.5.", "Server web-4 is at 10.0.0.6."),
        ("Locker 4 code: 1234", "Locker 5 code: 8812"),
        ("Order 41 ships to depot 3.", "Order 42 ships to depot 5."),
        ("Cow 31 takes 2 scoops", "Cow 32 takes 6 scoops"),
        ("Cow 31 is getting 2 scoops", "Cow 32 is getting 6 scoops"),
        ("Cow 31 eats silage at 6.", "Cow 32 eats silage at 7."),
        ("Cow 31 usually drinks 80 litres.", "Cow 32 usually drinks 60 litres."),
        ("Blood sample 7 weighs 3 g.", "Blood sample 8 weighs 4 g."),
        ("K-31 takes 2 scoops", "K-32 takes 6 scoops"),
        ("retries=3", "workers=3"),
        ("17", "18"),
    ],
)
def test_other_words_or_another_subject_do_not(one, other):
    assert not have_one_shape(one, other)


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


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("fan speed low.........0", "fan speed high........0", True),
        ("disk read error", "disk write error", True),
        ("syncd: wrote 3 files to /srv/a/b", "syncd: no space left", True),
        ("The log is in /var/log/a", "The log is in /var/log/b", False),
        ("replicas: 3", "replicas: 5", False),
    ],
)
def test_two_messages_of_a_program_never_correct_each_other(earlier, later, expected):
    assert are_separate(earlier, later) is expected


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
