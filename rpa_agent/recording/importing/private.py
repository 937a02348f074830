"""Telling which parts of a recording are secrets. In doubt, a part is one."""

from __future__ import annotations

import re
from urllib.parse import unquote

from rpa_agent.recording.addresses import TOKEN_KEY
from rpa_agent.recording.importing.script import Event
from rpa_agent.recording.importing.targets import spaced

CODE = re.compile(
    r"one.?time|(?<![a-z])([th]?otp|2fa|mfa)(?![a-z])|two.?factor|authenticator"
    r"|(verification|security|auth\w*|access|recovery|backup|sms|login).?code",
    re.IGNORECASE,
)
_SECRET = re.compile(
    rf"{CODE.pattern}|pass.?(w|phrase|code|key)|pwd|secret|token|credential"
    r"|(api|access|private|licen[cs]e).?key|security.?answer|card.?number"
    r"|(?<![a-z])(pass|pw|psw|pin|pincode|cv[vc]|senha)(?![a-z])"
    r"|kennwort|mot.de.passe|contrase|wachtwoord|lösenord|hasło|пароль|密码|密碼|パスワード|비밀번호",
    re.IGNORECASE,
)
_PARAMETER = re.compile(r"(?<=[?&#;])([^=&#?;/]+)=([^&#;]+)")
_SEGMENT = re.compile(r"(?<=/)[\w.~-]{20,}(?=[/?#;]|$)")


def names_secret(words: str) -> bool:
    return bool(_SECRET.search(spaced(words)))


def looks_random(text: str) -> bool:
    """Like a password or a key, and unlike a name, a date, a reference or an address."""
    if re.search(r"\s|@.+\.|://|[\\/].*\.\w+$", text) or not re.search(r"\d", text):
        return False
    mixed = bool(re.search("[a-z]", text) and re.search("[A-Z]", text))
    changes = len(re.findall(r"\d[a-zA-Z]", text))
    return (len(text) >= 8 and mixed and bool(re.search(r"[!#$%&*?@^~+=]", text))) or (
        len(text) >= 20 and changes >= 3
    )


def is_secret(fill: Event) -> bool:
    if fill.control == "password":
        return True
    return fill.control == "text" and (names_secret(fill.target.words) or looks_random(fill.value))


def tokens_in(address: str) -> list[tuple[str, str]]:
    """The parts of an address that may let someone in, each after what it is called there."""
    found = [
        (key, value)
        for key, value in _PARAMETER.findall(address)
        if TOKEN_KEY.fullmatch(key) or names_secret(key) or looks_random(unquote(value))
    ]
    return found + [("token", part) for part in _SEGMENT.findall(address) if looks_random(part)]
