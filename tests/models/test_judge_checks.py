"""The checks around the judge that need no model."""

import pytest

from ebbtide.ingest.rules.shortlist import REACH, Neighbour, shortlist
from ebbtide.models.judge.verdicts import Look
from ebbtide.reading.details import details_agree
from ebbtide.reading.wording import sentences, topic_words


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


def test_sentences_keep_their_speaker():
    assert sentences("Mo: Thanks! I saw Dr. Lee at 3 p.m. today. My knee is fine.") == [
        "Mo: Thanks!",
        "Mo: I saw Dr. Lee at 3 p.m. today.",
        "Mo: My knee is fine.",
    ]


def shortlisted(text, cosines, look):
    neighbours = [Neighbour(topic_words(each), cosine) for each, cosine in cosines.items()]
    return shortlist(topic_words(text), neighbours, look)


@pytest.mark.parametrize("look", Look)
def test_a_shared_rare_word_beats_a_higher_cosine(look):
    cosines = {"I enjoy quiet evenings.": 0.5, "My cello lesson is on Monday.": 0.4}
    assert shortlisted("I sold the cello.", cosines, look)[0] == 1


def test_the_shortlist_is_short_and_longer_on_a_second_look():
    hosts = {f"The build host is rack{number}.": 0.9 for number in range(30)}
    quick, second = (len(shortlisted("The build host is birch.", hosts, each)) for each in Look)
    assert REACH[Look.QUICK].most == quick < second == REACH[Look.SECOND].most
