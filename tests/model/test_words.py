import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from sealrun.model.words import split_words


def outcome(split, text):
    try:
        return split(text)
    except ValueError:
        return None


@settings(max_examples=300)
@given(st.text("ab \t\n'\"\\#$é\xa0", max_size=12))
def test_it_agrees_with_shlex(text):
    assert outcome(split_words, text) == outcome(shlex.split, text)
