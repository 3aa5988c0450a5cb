from datetime import UTC, datetime

import pytest

from ebbtide.reading.dates import closeness, spans_in

# A Wednesday.
NOW = datetime(2025, 3, 12, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("on 2024-02-29", "2024-02-29", "2024-03-01"),
        ("at 2024-02-29T10:00", "2024-02-29", "2024-03-01"),
        ("on the 3rd of June, 2023", "2023-06-03", "2023-06-04"),
        ("on Sept 9 2021", "2021-09-09", "2021-09-10"),
        ("on December 24", "2024-12-24", "2024-12-25"),
        ("in May 2020", "2020-05-01", "2020-06-01"),
        ("this May we met", "2024-05-01", "2024-06-01"),
        ("in may", "2024-05-01", "2024-06-01"),
        ("in March", "2025-03-01", "2025-04-01"),
        ("during 2019", "2019-01-01", "2020-01-01"),
        ("yesterday", "2025-03-11", "2025-03-12"),
        ("last Wednesday", "2025-03-05", "2025-03-06"),
        ("last week", "2025-03-03", "2025-03-10"),
        ("three months ago", "2024-12-01", "2025-01-01"),
    ],
)
def test_a_date_is_read(question, start, end):
    span = spans_in(f"What happened {question}?", NOW)[0]
    assert (f"{span.start:%Y-%m-%d}", f"{span.end:%Y-%m-%d}") == (start, end)


@pytest.mark.parametrize(
    "question",
    [
        "May I deploy?",
        "Why do we think this may fail?",
        "Step 3 may hang",
        "Is port 2049 open?",
        "On 2023-13-45?",
        "Who are the 3 marshals?",
    ],
)
def test_what_only_looks_like_a_date_is_none(question):
    assert spans_in(question, NOW) == []


def test_the_days_after_a_date_are_closer_than_those_before():
    spans = spans_in("on 10 March 2025", NOW)
    before, on, after = (closeness(spans, NOW.replace(day=day).timestamp()) for day in (7, 10, 13))
    assert on == 1 > after > before > 0
