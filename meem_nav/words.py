"""The everyday words for a class, and the names of stored goals."""

import re
import unicodedata
from collections.abc import Sequence

from meem_nav.errors import InputError

VIEW_PREFIX = "view-"
_LONGEST_NAME = 80
_SYNONYMS = (
    ("couch", "sofa", "settee", "loveseat"),
    ("tv", "television", "tv monitor", "tv set", "telly", "monitor"),
    ("potted plant", "plant", "houseplant", "pot plant", "indoor plant"),
    ("refrigerator", "fridge"),
    ("dining table", "table", "kitchen table", "dinner table"),
    ("toilet", "loo", "wc", "lavatory"),
    ("chair", "seat", "armchair"),
    ("sink", "basin", "washbasin"),
    ("shelf", "bookshelf", "bookcase"),
    ("oven", "stove", "cooker"),
    ("microwave", "microwave oven"),
    ("cell phone", "phone", "mobile phone", "mobile", "smartphone"),
    ("remote", "remote control"),
    ("cup", "mug"),
    ("backpack", "rucksack"),
    ("handbag", "purse"),
    ("suitcase", "luggage"),
    ("trash can", "bin", "trash bin", "garbage can", "waste bin", "dustbin"),
    ("person", "human"),
    ("bicycle", "bike"),
    ("motorcycle", "motorbike"),
    ("airplane", "aeroplane", "plane"),
    ("truck", "lorry"),
    ("sports ball", "ball"),
    ("teddy bear", "teddy"),
    ("hair drier", "hair dryer"),
    ("donut", "doughnut"),
)
_PREAMBLE = re.compile(r"^((find|go to|look for) )?((a|an|the|any|some)[ _])?")
_PLURALS = (
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("people", "person"),
    ("mice", "mouse"),
)


def vocabulary(classes: Sequence[str]) -> dict[str, str]:
    """Return the class that each word means. A class's own name never means another."""
    words = {_letters(name): name for name in reversed(classes)}
    for name in classes:
        # Some data sets give alternatives, as in monitor/tv.
        for part in name.split("/"):
            words.setdefault(_letters(part), name)
    for synonyms in _SYNONYMS:
        spellings = [*map(_letters, synonyms)]
        if name := next((words[word] for word in spellings if word in words), ""):
            words = dict.fromkeys(spellings, name) | words
    words.pop("", None)
    return words


def readings(text: str) -> list[str]:
    """Return what lower-case text may stand for in a vocabulary, the most literal first."""
    return [
        word.removesuffix(plural) + singular
        for plural, singular in _PLURALS
        for word in (_letters(text), _letters(_PREAMBLE.sub("", text).rstrip(".!?")))
        if word.endswith(plural)
    ]


def tidy(text: str) -> str:
    """Return typed text in lower case, with plain characters, single spaces and no quotes."""
    plain = unicodedata.normalize("NFKC", text)
    visible = "".join(it for it in plain if unicodedata.category(it) != "Cf")
    return " ".join(visible.lower().split()).strip("\"'\u2018\u2019\u201c\u201d ")


def bare_name(text: str) -> str:
    """Return a stored goal's name, which may be typed as it is listed: image:dock."""
    return tidy(re.sub(r"^(image ?: ?)+", "", tidy(text)))


def goal_name(text: str) -> str:
    """Return the name that a new goal is stored under, if a request could spell it."""
    name = bare_name(text[: 10 * _LONGEST_NAME])
    if not 0 < len(name) <= _LONGEST_NAME or re.search(r"[,;=]", name) or not name.isprintable():
        raise InputError(
            f"{text!r:.100}: a goal's name has 1 to {_LONGEST_NAME} characters, and no , ; or ="
        )
    if name.startswith(VIEW_PREFIX):
        raise InputError(f"{name!r}: names that start with {VIEW_PREFIX} are for explore's views")
    return name


def _letters(name: str) -> str:
    """Data sets disagree on spaces: potted plant, potted_plant, pottedplant."""
    return re.sub(r"[ _\u2010-\u2015-]", "", name)
