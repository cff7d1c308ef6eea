"""Random templates give what Jinja gives. LINEAGE_SEED and LINEAGE_TEMPLATES widen the search."""

import json
import os
import random
import re
import subprocess
import warnings
from pathlib import Path

import jinja2.sandbox
import pytest

from templates import generate

PROGRAM = Path(os.environ.get("LINEAGE", Path(__file__).parents[2] / "build/lineage"))
SEED = int(os.environ.get("LINEAGE_SEED", 1))
COUNT = int(os.environ.get("LINEAGE_TEMPLATES", 1200))
JINJA = jinja2.sandbox.SandboxedEnvironment(
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], optimized=False
)
SYMBOL = re.compile("«\\w*·\\w+»")


def ours(templates):
    done = subprocess.run(
        [PROGRAM.with_name("lineage-templates")],
        input="".join(text + "\0" for text in templates).encode(),
        capture_output=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def theirs(template, value):
    """The text, or None for an error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return JINJA.from_string(template).render(text=lambda _: value, modules={"re": re})
    except Exception:
        return None


def fits(form, text):
    """Whether some values of the form's symbols make it this text."""
    first, *others = SYMBOL.split(form)
    if not others or not text.startswith(first):
        return form == text
    at = len(first)
    for part in others[:-1]:
        at = text.find(part, at) + len(part) if part in text[at:] else len(text) + 1
    return at + len(others[-1]) <= len(text) and text.endswith(others[-1])


@pytest.fixture(scope="module")
def templates():
    return [generate.template(random.Random(f"{SEED}/{number}")) for number in range(COUNT)]


def test_known_values_give_the_same_text_or_an_error(templates):
    known = [text.replace("text('t')", "'prod'") for text in templates]
    wrong, exact = [], 0
    for text, (form,) in zip(known, ours(known), strict=True):
        expected = theirs(text, None)
        exact += form.get("text") == expected is not None
        if "unsupported" in form or SYMBOL.search(form.get("text", "")):
            continue
        if form.get("text") != expected:
            wrong.append(f"{text[len(generate.PRELUDE) - 3 :]!r}\n  {form}\n  {expected!r}")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:20])
    assert exact > 0.7 * len(known)


def test_whatever_an_unknown_is_one_form_fits(templates):
    """Unless a loop or a join runs over it, which repeats its part any number of times."""
    wrong, branched = [], 0
    repeats = re.compile(r"for |join|split|list|findall|\*<|\*\(|indent")
    start = len(generate.PRELUDE)
    chosen = [
        t for t in templates if re.search(r"\bt\b", t[start:]) and not repeats.search(t[start:])
    ]
    for text, forms in zip(chosen, ours(chosen), strict=True):
        branched += len(forms) > 1
        for value in ("", "a", "prod", "12", "Ab, c"):
            expected = theirs(text, value)
            if expected is None or "unsupported" in forms[0]:
                continue
            if not any(fits(form["text"], expected) for form in forms if "text" in form):
                wrong.append(f"{text[start:]!r} with {value!r}\n  {forms}\n  {expected!r}")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:20])
    assert branched
