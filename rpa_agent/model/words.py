"""What the wording of a control or an address suggests. Nothing here knows a particular site."""

from __future__ import annotations

import re


def _any_of(words: str, *, whole: bool = False) -> re.Pattern[str]:
    edge = (r"^\W*", r"\W*$") if whole else (r"(?<![a-z])", r"(?![a-z])")
    return re.compile(f"{edge[0]}(?:{words}){edge[1]}", re.IGNORECASE)


SIGN_OUT = _any_of(
    r"(log|sign)[ _-]?(out|off)|abmelden|déconnexion|déconnecter|cerrar sesión|uitloggen|退出|注销"
)
SIGN_IN = _any_of(
    r"(log|sign)[ _-]?(in|on)|anmelden|einloggen|connexion|se connecter|iniciar sesión|entrar"
    r"|accedi|inloggen|登录|ログイン"
)
DESTRUCTIVE = _any_of(
    r"delete|del|remove|destroy|erase|purge|drop|trash|discard|retire|revoke|void|withdraw|reset"
    r"|wipe|truncate|archive|deactivate|disable|suspend|ban|block|terminate|unsubscribe|unlink"
    r"|shut ?down|restart|flush|löschen|entfernen|supprimer|eliminar|borrar|verwijderen|删除"
)
_ACTS = (
    r"resend|(un)?publish|approve|reject|decline|accept|toggle|mark|enable|activate|restore|reopen"
    r"|complete|duplicate|clone|subscribe|(un)?follow|(un)?watch|(un)?star|(un)?pin|(un)?lock"
    r"|(up|down)?vote|sync|remind|impersonate|cancel[ _-]\w+|close[ _-]\w+|move (up|down)|regenerate"
)
ACTS_AT_ONCE = _any_of(_ACTS)
"""Even as a plain link, this may change something."""
CHANGES_STATE = _any_of(
    rf"{_ACTS}|save|submit|send|confirm|apply|pay|run|execute|update|yes|speichern|enregistrer|guardar"
)
"""As a button, this may change something, whatever request it sends."""
BACKS_OUT = _any_of(
    r"cancel|close|dismiss|back|previous|no|×|✕|x( icon)?|abbrechen|annuler", whole=True
)
GOES_ON = _any_of(r"next|continue|proceed|review|preview|weiter|suivant|siguiente")
SEARCHES = _any_of(r"search|filter|find|go|query|show|look ?up|suchen?|rechercher|buscar|搜索")
COMMAND = re.compile(
    r"(add|new|create|edit|change|view|open|show|details?|history|settings?|manage|download"
    r"|your|my|back|all|more|help|home|log ?in|sign)\b",
    re.IGNORECASE,
)
"""How the name of an action starts, as opposed to the name of a record."""
