import json
import random

import msgspec
import pytest

from problems.number_lists import read_number_lists


def read_lists(text, decode):
    numbers, ends = read_number_lists(msgspec.Raw(text.encode()), decode)
    assert not numbers[ends].any()
    return [numbers[start:end].tolist() for start, end in zip([0, *ends + 1], ends, strict=False)]


@pytest.mark.parametrize("indent", [None, 0, "\t"])
def test_integers_are_read_without_decoding(indent):
    rng = random.Random(0)
    for _ in range(100):
        numbers = [0, 1, -7, 30.0, -200.0, 2**31 - 1, 1 - 2**31]
        lists = [rng.choices(numbers, k=rng.randrange(4)) for _ in range(rng.randrange(5))]
        assert read_lists(json.dumps(lists, indent=indent), lambda: pytest.fail("decoded")) == lists


@pytest.mark.parametrize(
    "text", ["7", "{}", "[7]", '["["]', "[[[7]]]", '[["7"]]', "[[7e0]]", "[[7.01]]", "[[null]]", "[[2147483648]]"]
)
def test_other_content_falls_back_to_the_decoder(text):
    with pytest.raises(ZeroDivisionError):
        read_lists(text, lambda: 1 / 0)
