"""Every secret here is made at run time, so that none stands in the repository."""

import re
from random import Random
from string import ascii_letters, ascii_uppercase, digits

import pytest
from regex_steps import search_steps

from ebbtide.limits import TEXT_BYTES
from ebbtide.reading import secrets
from ebbtide.reading.secrets import masked

random = Random(3)


def noise(length, alphabet=ascii_letters + digits):
    return "".join(random.choices(alphabet, k=length))


def key_edge(edge, kind="RSA "):
    return f"-----{edge} {kind}PRIVATE KEY-----"


def private_key(kind, line_end="\n", headers=(), whole=True):
    lines = [key_edge("BEGIN", kind), *headers, *(noise(62) + "+/" for _ in range(5))]
    return line_end.join([*lines, "Zm8=", key_edge("END", kind)] if whole else lines)


ENCRYPTED = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + noise(32, "ABC123"), ""]
SECRETS = [
    ("GitHub token", "ghp_" + noise(36)),
    ("GitHub token", f"github_pat_{noise(22)}_{noise(59)}"),
    ("GitLab token", f"glpat-{noise(60)}.01.{noise(9, digits)}"),
    ("GitLab token", "gldt-" + noise(20)),
    ("Anthropic key", f"sk-ant-api03-{noise(40)}_-{noise(53)}"),
    ("OpenAI key", f"sk-proj-{noise(70)}-{noise(80)}"),
    ("API key", "sk-" + noise(48)),
    ("Google key", "AIza" + noise(35)),
    ("AWS key", "AKIA" + noise(16, ascii_uppercase)),
    ("AWS key", "ASIA" + noise(15, ascii_uppercase) + "7"),
    ("Stripe key", "sk_live_" + noise(99)),
    ("Slack token", f"xoxb-{noise(12, digits)}-{noise(12, digits)}-{noise(24)}"),
    ("Slack token", f"https://hooks.slack.com/services/T{noise(8)}/B{noise(8)}/{noise(24)}"),
    ("Hugging Face token", "hf_" + noise(34)),
    ("npm token", "npm_" + noise(36)),
    ("PyPI token", "pypi-" + "AgEIcHlwaS5vcmc" + noise(150)),
    ("SendGrid key", f"SG.{noise(22)}.{noise(43)}"),
    ("Telegram token", f"{noise(10, digits)}:AA{noise(33)}"),
    ("Discord token", f"MT1{noise(23)}.{noise(6)}.{noise(38)}"),
    ("JSON web token", f"eyJ{noise(33)}.eyJ{noise(90)}.{noise(20)}-{noise(22)}"),
    ("private key", private_key("")),
    ("private key", private_key("OPENSSH ", "\r\n")),
    ("private key", private_key("EC ", "\\n")),
    ("private key", private_key("RSA ", "\n> ", ENCRYPTED)),
    ("private key", private_key("RSA ", headers=ENCRYPTED, whole=False)),
]
ORDINARY = [
    "Commit " + noise(40, "0123456789abcdef") + " fixed it.",
    "sha256:" + noise(64, "0123456789abcdef"),
    "1700000000:550e8400-e29b-41d4-a716-446655440000",
    "The resolver is 93.184.216.34, and the password policy asks for 12 characters.",
    "APEXCLASSES and ASIAPACIFICMARKETING",
    "The task-" + "a" * 40 + " branch uses sk-learn.",
    "MonthlyInvoiceReportMaker.config.number_of_days_before_a_reminder_goes",
    f"The file starts with {key_edge('BEGIN')} and ends with {key_edge('END')}.",
    "postgres://ana:${PASSWORD}@db/shop, https://example.org:8443/@ana and ssh://git@host:22/x",
    "Send Authorization: Bearer <your key> with each call.",
]


@pytest.mark.parametrize(("name", "secret"), SECRETS, ids=[name for name, _ in SECRETS])
def test_the_whole_secret_goes_and_what_is_around_it_stays(name, secret):
    for form in ["{}", "It is {}. Thanks!", "KEY='{}'", "({}), ok", "密钥{}。", r'"a\n{}"']:
        assert masked(form.format(secret)) == (form.format(f"[masked: {name}]"), 1)


@pytest.mark.parametrize(
    ("form", "secret", "name"),
    [
        ("postgres://ana:{}@db/shop", noise(8) + "!$", "password"),
        ("AWS_SECRET_ACCESS_KEY={} is new", noise(20) + "/" + noise(19), "AWS key"),
        ("AccountName=shop;AccountKey={};", noise(86) + "==", "Azure key"),
        ("curl -H 'Authorization: Bearer {}'", noise(30), "bearer token"),
    ],
)
def test_a_secret_that_is_known_by_its_label_leaves_the_label(form, secret, name):
    assert masked(form.format(secret)) == (form.format(f"[masked: {name}]"), 1)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert masked(text) == (text, 0)


def scraps(chosen):
    """Secrets and ordinary texts, whole or cut short, and what may stand between them."""
    text = chosen.choice([secret for _, secret in SECRETS] + ORDINARY)
    return text[: chosen.choice([4, 12, 32, None])] + chosen.choice(["", *" \n.-_:/@"])


def test_masking_twice_changes_nothing():
    chosen = Random(5)
    for _ in range(1000):
        once, _ = masked("".join(scraps(chosen) for _ in range(5)))
        assert masked(once) == (once, 0)


def test_every_secret_of_a_long_text_is_counted():
    line = f"Use {SECRETS[0][1]} here.\n"
    count = TEXT_BYTES // len(line)
    assert masked(line * count) == ("Use [masked: GitHub token] here.\n" * count, count)


def test_the_steps_grow_in_line_with_the_text():
    chosen = Random(6)
    units = [scraps(chosen)[:34] for _ in range(12)]
    units += ["eyJ-", "eyJaaaaaaaa.", "sk-", "://a:", "1-", " ", key_edge("BEGIN") + "\n"]
    # The counter knows no possessive repeats, and would take each for one step.
    pattern, _ = secrets._compiled()
    plain = re.compile(re.sub(r"(?<=[\])][*+])\+|(?<=\})\+", "", pattern.pattern), re.ASCII)
    for unit in units:
        short, long = (search_steps(plain, unit * n * (100 // len(unit))) for n in (1, 3))
        assert long < 5 * short, unit
