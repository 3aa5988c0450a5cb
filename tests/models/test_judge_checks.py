"""The checks around the judge that need no model."""

import pytest
from ebbtide.reading.distinct import are_separate

from ebbtide.ingest.rules.shortlist import MOST, shortlist
from ebbtide.models.judge.verdicts import Neighbour
from ebbtide.reading.details import details_agree
from ebbtide.reading.wording import sentences


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("We use Python 3.11.", "We use Python 3.12."),
        ("We use Python 3.1.", "We use Python 3.10."),
        ("The freezer is at -5 degrees.", "The freezer is at 5 degrees."),
        ("The wait is 5 minutes.", "The wait is 300 minutes."),
        ("There are three desks.", "There are four desks."),
        ("She moved to Austria.", "She moved to Australia."),
        ("She is Austrian.", "She is Australian."),
        ("Alice likes tea.", "Alicia likes tea."),
        ("The review is on Monday.", "The review is on Tuesday."),
        ("It is written in C.", "It is written in C++."),
        ("Ticket AB-12 is closed.", "Ticket AB-123 is closed."),
        ("The code is aB3xK.", "The code is Ab3Xk."),
        ("Edit src/app today.", "Edit src/api today."),
        ("We met the buyer.", "We met the buyer in Leeds."),
        ("Ines reports to Omar.", "Omar reports to Ines."),
        (
            "Ines Roy and Omar Diaz won the May doubles final against Kit Lam.",
            "Kit Lam won against Ines Roy and Omar Diaz in the May doubles final.",
        ),
    ],
)
def test_notes_that_differ_in_a_particular_cannot_merge(one, other):
    assert not details_agree(one, other)
    assert not details_agree(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The call takes 2 hours.", "The call takes 120 minutes."),
        ("We have 1,200 seats.", "We have 1200 seats."),
        ("We have 31 desks.", "We have thirty-one desks."),
        ("Doors close at 5 pm.", "Doors close at 17:00."),
        ("It ships in September.", "It ships in Sept."),
        ("Set retry_count to 3.", "Set the retry count to three."),
        ("We invited Ines and Omar.", "We invited Omar and Ines."),
    ],
)
def test_other_spellings_of_a_particular_agree(one, other):
    assert details_agree(one, other)


@pytest.mark.parametrize(
    ("earlier", "later", "separate"),
    [
        ("Accepted socket from 10.1.2.3:4100", "Accepted socket from 10.1.2.9:4188", True),
        ("12:00:01 WARN queue is at 71%", "12:00:09 WARN queue is at 74%", True),
        ("Has no lease, so leaving the group", "java.io.IOException: lease lost", True),
        ("Job 81 failed after 30 s.", "Job 82 failed after 31 s.", True),
        ("Cleanup freed 21 MB on db-2.", "Cleanup freed 46 MB on db-2.", True),
        ("Paid £6 for parking.", "I just paid £8 for parking.", True),
        ("We ended the walk with a €4 ice cream.", "I paid €6 for an ice cream.", True),
        ("I have a £900 overdraft.", "I have a £400 overdraft.", False),
        ("Talking of my budget, I spent £3 on tea.", "I paid £4 for tea.", True),
        ("We work to a £900 budget.", "We work to a £400 budget.", False),
        ("The mayor of Ayr is Jo Kerr.", "The mayor of Rye is Al Penn.", True),
        ("Paid £6 for parking.", "Correction: I paid £8 for parking.", False),
        ("I paid £900 rent.", "I just paid £950 rent.", False),
        ("Quota raised to 50.", "Quota raised to 80.", False),
        ("The gateway is 10.0.0.1.", "The gateway is 10.0.0.2.", False),
        ("The mayor of Ayr is Jo Kerr.", "Al Penn is the mayor of Ayr.", False),
    ],
)
def test_separate_things_are_told_from_new_values(earlier, later, separate):
    assert are_separate(earlier, later) is separate


def test_sentences_keep_their_speaker_and_shed_small_talk():
    assert sentences("Mo: Thanks! I saw Dr. Lee at 3 p.m. today. My knee is fine.") == [
        "Mo: I saw Dr. Lee at 3 p.m. today.",
        "Mo: My knee is fine.",
    ]


def test_a_shared_rare_word_beats_a_higher_cosine():
    neighbours = [
        Neighbour("I enjoy quiet evenings.", 0.5),
        Neighbour("My cello lesson is on Monday.", 0.4),
    ]
    assert shortlist("I sold the cello.", neighbours) == [1]


def test_the_shortlist_is_short_and_skips_log_lines():
    hosts = [Neighbour(f"The build host is {name}.", 0.9) for name in "abcdefgh"]
    assert len(shortlist("The build host is birch.", hosts)) == MOST
    lines = [Neighbour(f"Closed session 0x{n}f3a for client", 0.97) for n in range(20)]
    assert shortlist("Closed session 0xbeef for client", lines) == []
