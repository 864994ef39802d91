"""Seeded mutations of real input, for the readers that are written by hand."""

import random

import pytest

from support.properties import SAMPLES, schemas, triples

pytestmark = pytest.mark.quick


def mutated(sample, choose):
    data = bytearray(sample)
    for _ in range(choose.randint(1, 3)):
        start, other = choose.randrange(len(data) + 1), choose.randrange(len(sample))
        pieces = [b"", choose.randbytes(1), sample[other : other + choose.randint(1, 8)]]
        data[start : start + choose.randint(0, 4)] = choose.choice(pieces)
    return bytes(data)


@pytest.mark.parametrize("reader", SAMPLES)
def test_any_input_is_refused_or_read_soundly(reader):
    assert all(map(reader, SAMPLES[reader]))
    choose = random.Random(5)
    accepted = sum(reader(mutated(choose.choice(SAMPLES[reader]), choose)) for _ in range(5000))
    assert 100 < accepted < 4900


def test_a_name_that_c_cannot_take_and_a_tag_that_no_file_can_have():
    assert not schemas(b"aten::f(Tensor 1st) -> Tensor")
    assert not triples(b"x86_64-linux-gnu-cu\0da+12.8")
