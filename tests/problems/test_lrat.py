import random
import tracemalloc
from dataclasses import replace
from itertools import takewhile

import pytest

from problems.errors import WrongAnswerError
from problems.sat.dimacs import write_dimacs
from problems.sat.lrat import LratChecker
from problems.sat.reader import read_formula
from problems.sat.xor_check import check_xor_encoding
from solvers.engines.lrat_stream import solve_with_proof

FOUR_CLAUSES = b"p cnf 2 4\n1 2 0\n1 -2 0\n-1 2 0\n-1 -2 0\n"


def parse_formula(text):
    return read_formula(text, {}, lambda warning: None)


def encode_proof(steps):
    """A step is a list of its tag and its numbers, with their zeros."""
    data = bytearray()
    for tag, *numbers in steps:
        data += tag.encode()
        for number in numbers:
            code = 2 * abs(number) + (number < 0)
            while code > 127:
                data.append(code % 128 + 128)
                code //= 128
            data.append(code)
    return bytes(data)


def parse_text_proof(text):
    return encode_proof([tag, *map(int, numbers)] for tag, *numbers in map(str.split, text.split(";")))


def decode_proof(data):
    stream, steps = iter(data), []

    def read_number():
        code, factor = 0, 1
        while (byte := next(stream)) > 127:
            code, factor = code + (byte - 128) * factor, factor * 128
        code += byte * factor
        return -(code // 2) if code % 2 else code // 2

    for tag in map(chr, stream):
        steps.append([tag, *(number for _ in range(1 + (tag == "a")) for number in [*iter(read_number, 0), 0])])
    return steps


def is_valid_by_reference(text, steps):
    """Check a proof with Python sets."""
    lines = text.splitlines()[1:]
    clauses = {index: set(map(int, line.split()[:-1])) for index, line in enumerate(lines, 1)}
    for tag, clause_id, *numbers in steps:
        if tag == "d":
            for deleted_id in [clause_id, *numbers]:
                clauses.pop(deleted_id, None)
            continue
        literals = [*takewhile(bool, numbers)]
        false_literals = set(literals)
        for hint in numbers[len(literals) + 1 :]:
            if clause_id in clauses or hint not in clauses or len(rest := clauses[hint] - false_literals) > 1:
                return False
            if not rest:
                break
            false_literals.add(-rest.pop())
        if not literals:
            return True
        clauses[clause_id] = set(literals)
    return False


def check_proof(text, proof, chunk_size=1 << 16):
    checker = LratChecker(parse_formula(text))
    for start in range(0, len(proof), chunk_size):
        checker.check_chunk(proof[start : start + chunk_size])
    return checker.finish().is_certified


def is_accepted(text, proof):
    try:
        return check_proof(text, proof)
    except WrongAnswerError:
        return False


@pytest.fixture(scope="module")
def refutation(make_random_3sat):
    text, chunks = make_random_3sat(24, 6), []
    assert solve_with_proof(write_dimacs(parse_formula(text)), chunks.append) is None
    return text, b"".join(chunks)


@pytest.mark.parametrize("chunk_size", [1, 2, 7, 1000])
def test_a_proof_is_accepted_in_chunks_of_any_size(refutation, chunk_size):
    text, proof = refutation
    assert is_valid_by_reference(text, decode_proof(proof))
    assert check_proof(text, proof, chunk_size)


def test_ids_may_be_large_and_unordered():
    assert check_proof(FOUR_CLAUSES, parse_text_proof(f"a {2**61} 1 0 1 2 0; d 1 2 77 0; a 5 0 {2**61} 3 4 0"))


@pytest.mark.parametrize(
    ("proof", "cause"),
    [
        ("a 5 1 0 1 2 0", "does not derive the empty clause"),
        ("a 5 1 0 1 2 0; a 6 0 5 3 4", "does not derive the empty clause"),
        ("a 5 0 0", "step 1 .* do not lead to a conflict"),
        ("a 5 1 0 1 2 0; a 6 0 5 3 0", "step 2 .* do not lead to a conflict"),
        ("a 5 1 0 1 1 0", "do not lead to a conflict"),
        ("a 5 1 0 1 2 0; a 6 0 3 4 0", "neither unit nor false"),
        ("a 5 1 0 1 2 0; a 6 0 3 5 4 0", "neither unit nor false"),
        ("a 5 -1 0 1 2 0", "neither unit nor false"),
        ("a 5 1 0 5 0", "not the ID of a stored clause"),
        ("a 5 1 0 1 9 0", "not the ID of a stored clause"),
        ("a 5 1 0 -1 2 0", "not the ID of a stored clause"),
        ("d 2 0; a 5 1 0 1 2 0", "not the ID of a stored clause"),
        ("a 5 1 0 1 2 0; d 5 0; a 6 0 5 3 4 0", "step 3 .* not the ID of a stored clause"),
        ("a 4 1 0 1 2 0", "negative or in use"),
        ("a -5 1 0 1 2 0", "negative or in use"),
        ("a 5 1 3 0 1 2 0", "not a variable"),
        (f"a 5 1 {-(2**40)} 0 1 2 0", "not a variable"),
        ("a 0 1 0 1 2 0", "not binary LRAT"),
        (f"a {2**70} 1 0 1 2 0", "not binary LRAT"),
        ("x 5 0", "not binary LRAT"),
    ],
)
def test_an_invalid_proof_is_rejected_with_its_cause(proof, cause):
    with pytest.raises(WrongAnswerError, match=cause):
        check_proof(FOUR_CLAUSES, parse_text_proof(proof))


def test_a_mutated_proof_is_accepted_only_if_the_reference_accepts_it(refutation):
    text, proof = refutation
    rng, original, results = random.Random(0), decode_proof(proof), []
    for _ in range(200):
        steps = [list(step) for step in original]
        index = rng.randrange(len(steps))
        step = steps[index]
        position = rng.choice([position for position, number in enumerate(step) if position and number])
        match rng.randrange(6):
            case 0:
                del steps[index]
            case 1:
                steps.insert(rng.randrange(len(steps)), steps.pop(index))
            case 2:
                steps.insert(index, ["d", abs(step[position]), 0])
            case 3 if position > 1:
                del step[position]
            case 4 if position > 1:
                step[position] *= -1
            case _:
                step[position] = rng.randint(1, 24)
        results.append(is_accepted(text, encode_proof(steps)))
        assert results[-1] == is_valid_by_reference(text, steps)
    assert 0 < sum(results) < len(results) / 3


def test_no_corruption_of_a_proof_refutes_a_satisfiable_formula(refutation):
    text, proof = refutation
    rng, (header, *lines) = random.Random(0), text.split(b"\n")
    # With a positive literal in each clause, the all-true assignment is a model.
    satisfiable = b"\n".join([header, *(line[1:] if line.count(b"-") == 3 else line for line in lines)])
    for _ in range(300):
        corrupted = bytearray(proof[rng.choice([0, rng.randrange(len(proof))]) :])
        for _ in range(rng.randrange(20)):
            corrupted[rng.randrange(len(corrupted))] = rng.choice([0, 1, 97, 100, 255, rng.randrange(256)])
        assert not is_accepted(satisfiable, bytes(corrupted))


def test_deleted_clauses_free_their_memory():
    checker = LratChecker(parse_formula(FOUR_CLAUSES))
    checker.check_chunk(parse_text_proof("a 5 1 0 1 2 0"))
    chunk = parse_text_proof(";".join(f"a {clause_id} 1 2 0 1 0; d {clause_id} 0" for clause_id in range(6, 1006)))
    tracemalloc.start()
    try:
        for _ in range(500):  # 20 MB of records, if they were kept
            checker.check_chunk(chunk)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    checker.check_chunk(parse_text_proof("a 6 0 5 3 4 0"))
    assert checker.finish().is_certified
    assert peak_bytes < 2_000_000


def test_a_changed_xor_encoding_is_rejected():
    formula = parse_formula(b"p cnf 7 3\n1 2 0\nx1 -2 3 4 5 -6 7 0\nx2 -3 0\n")
    check_xor_encoding(formula)
    for index in range(formula.uploaded.size - formula.encoding_size, formula.uploaded.size):
        for literal in {-formula.uploaded[index], 0, 1, 8} - {formula.uploaded[index]}:
            uploaded = formula.uploaded.copy()
            uploaded[index] = literal
            with pytest.raises(WrongAnswerError, match="does not follow"):
                LratChecker(replace(formula, uploaded=uploaded))
