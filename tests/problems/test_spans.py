import random

import numpy as np
import pytest

from problems.errors import TooLargeError
from problems.limits import Limit
from problems.spans import Spans, factorize_spans


def build_spans(words):
    bounds = np.cumsum([0, *map(len, words)]).astype(np.uint32)
    return Spans(np.frombuffer("".join(words).encode(), np.uint8), bounds[:-1], bounds[1:])


@pytest.mark.parametrize("count", [0, 1, 2, 50, 3000])
def test_codes_match_a_dict(count):
    rng = random.Random(count)
    words = ["x" * rng.choice([0, 6, 15]) + "".join(rng.choices("ab\0", k=rng.randrange(5))) for _ in range(count)]
    expected = {}
    codes, distinct = factorize_spans(build_spans(words))
    assert codes.tolist() == [expected.setdefault(word, len(expected)) for word in words]
    assert distinct.decode_all() == list(expected)


def test_the_hash_table_grows_past_its_initial_capacity():
    words = [str(number) for number in range(20_000)]
    assert factorize_spans(build_spans(words * 2))[0].tolist() == [*range(20_000)] * 2


def test_the_limit_counts_distinct_spans():
    limit = Limit(2, "the text", "words")
    assert factorize_spans(build_spans("abab"), limit)[0].tolist() == [0, 1, 0, 1]
    with pytest.raises(TooLargeError, match="2 words"):
        factorize_spans(build_spans("ababcd"), limit)
