"""Masks well-known formats of tokens and keys.

A format is known by its shape alone, never by how random it looks, so hashes and ids stay.
A pattern that fails must do so within a bounded stretch, or before it could start again.
That keeps the time linear.
"""

import re
from functools import cache
from typing import NamedTuple

# Inside a word a prefix means nothing, unless an escape or Telegram's URL puts it there.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=/bot))"
_ASSIGNED = r"""["']?[ ]{0,20}[=:][ ]{0,20}["']?"""

_KEY_EDGE = r"---- ?-?{} [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?[- ]----"
_IN_KEY = r"(?:(?!----|\[masked)[\s\S])"
_GAP = r"""(?:[\s>"']|\\[nr])*+"""
_KEY_LINES = rf"(?:{_GAP}[A-Za-z0-9+/=]{{20,}}+)++"
_PRIVATE_KEY = (
    _KEY_EDGE.format("BEGIN")
    + rf"(?:(?={_IN_KEY}{{0,300}}?[A-Za-z0-9+/]{{40}}){_IN_KEY}*+{_KEY_EDGE.format('END')}"
    # A key whose end was cut off.
    + rf"|(?:{_GAP}[A-Za-z-]{{1,20}}: [^\n\\]{{1,100}}+){{0,3}}{_KEY_LINES})"
)


class _Format(NamedTuple):
    name: str
    pattern: str
    # What comes just before the secret, and stays.
    lead: str = _START


# What detect-secrets lacks, or matches only in part.
_OWN_FORMATS = (
    _Format("private key", _PRIVATE_KEY, lead=""),
    _Format("private key", _KEY_LINES + r"(?:\s++[A-Za-z0-9+/]++=+)?", r"Private-Lines: \d{1,3}"),
    _Format("private key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    _Format("JSON web token", r"(?<![_-])eyJ[\w-]{8,}+={0,2}(?:\.[\w-]*+={0,2}){1,3}\.[\w-]{16}"),
    _Format("Anthropic key", r"sk-ant-[a-z]{2,8}\d\d-[\w-]{40}"),
    _Format("OpenAI key", r"sk-(?:proj|svcacct|admin|None)-[\w-]{40}"),
    _Format("API key", r"sk-(?:or-v1-)?[A-Za-z0-9]{32}"),
    _Format("GitHub token", r"github_pat_[A-Za-z0-9]{22}_\w{59}"),
    _Format("GitLab token", r"glpat-[\w-]{20,}+(?:\.\d\d)?(?:\.[a-z0-9]{9})?"),
    _Format("Google key", r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.(?:c\.)?[\w-]{40}"),
    _Format("Hugging Face token", r"hf_[A-Za-z0-9]{34}"),
    _Format("Groq key", r"gsk_[A-Za-z0-9]{52}"),
    _Format("xAI key", r"xai-[A-Za-z0-9]{80}"),
    _Format("npm token", r"npm_[A-Za-z0-9]{36}"),
    _Format("Docker token", r"dckr_[op]at_[\w-]{27}"),
    _Format("DigitalOcean token", r"do[opr]_v1_[a-f0-9]{64}"),
    _Format("Shopify token", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    _Format("Vault token", r"hv[sb]\.[A-Za-z0-9]{6}[\w-]{84}"),
    _Format("Slack token", r"xapp-\d-[A-Z0-9]{9,13}-\d{10}|xox[cde]-[\w%+/=-]{40,}"),
    _Format("Stripe key", r"[rs]k_test_[A-Za-z0-9]{24}|whsec_[A-Za-z0-9+/=]{32,}"),
    _Format(
        "AWS key",
        r"[A-Za-z0-9+/=]{40,}",
        rf"{_START}(?i:secret_?access_?key|aws_secret_key|aws_session_token){_ASSIGNED}",
    ),
    _Format("Azure key", r"[A-Za-z0-9+/]{43,}={0,2}", r"(?:AccountKey|SharedAccessKey)="),
    _Format("bearer token", r"[\w.~+/=-]{19,}[\w=]", r"(?i:authorization\"?: ?\"?bearer )"),
    # A password that starts with $, < or { is a placeholder.
    _Format("password", r"""(?![$<{])[^\s/@?#\[\]",]++(?=@)""", r"://[^\s:/@\[\]]*+:"),
)


def masked(text: str, *, keep_lines: bool = False) -> tuple[str, int]:
    """The text with a mark, such as "[masked: GitHub token]", for each secret, and their count.

    With `keep_lines`, what follows a secret of several lines keeps its line number.
    """
    pattern, formats = _compiled()

    def mark(found: re.Match[str]) -> str:
        group = str(found.lastgroup)
        breaks = "\n" * found[group].count("\n") if keep_lines else ""
        return f"{text[found.start() : found.start(group)]}[masked: {formats[group].name}]{breaks}"

    return pattern.subn(mark, text)


@cache
def _compiled() -> tuple[re.Pattern[str], dict[str, _Format]]:
    formats = {f"f{at}": each for at, each in enumerate([*_OWN_FORMATS, *_library_formats()])}
    by_lead: dict[str, list[str]] = {}
    for group, each in formats.items():
        # Tokens grow longer over the years, so the rest of the word goes too.
        by_lead.setdefault(each.lead, []).append(rf"(?P<{group}>(?:{each.pattern})[\w-]*+)")
    either = "|".join(f"{lead}(?:{'|'.join(patterns)})" for lead, patterns in by_lead.items())
    return re.compile(either, re.ASCII), formats


def _library_formats() -> list[_Format]:
    # Imported on first use, since it takes a fifth of a second.
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
    )

    # The lookaheads spare words in capitals, dotted names, and a time followed by an id.
    detectors = [
        ("AWS key", aws.AWSKeyDetector.denylist[:1], r"(?=AKIA|[A-Z]{1,19}\d)"),
        ("Discord token", discord.DiscordBotTokenDetector.denylist, r"(?=[\w.-]{1,58}\d)"),
        ("Telegram token", telegram_token.TelegramBotTokenDetector.denylist, r"(?=\d{8,10}:AA)"),
        ("GitHub token", github_token.GitHubTokenDetector.denylist, ""),
        ("GitLab token", gitlab_token.GitLabTokenDetector.denylist, ""),
        ("Mailchimp key", mailchimp.MailchimpDetector.denylist, ""),
        ("PyPI token", pypi_token.PypiTokenDetector.denylist, ""),
        ("SendGrid key", sendgrid.SendGridDetector.denylist, ""),
        ("Slack token", slack.SlackDetector.denylist, ""),
        ("Square key", square_oauth.SquareOAuthDetector.denylist, ""),
        ("Stripe key", stripe.StripeDetector.denylist, ""),
    ]
    return [
        _Format(name, f"{only_if}(?{'i' if each.flags & re.IGNORECASE else ''}:{each.pattern})")
        for name, patterns, only_if in detectors
        for each in patterns
    ]
