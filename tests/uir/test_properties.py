"""Seeded random programs against the reference evaluator. COUNT and SEED choose other ones."""
import os
import random
import unittest

from generate import random_arguments, random_program
from reference import Failure, count_operations, evaluate, parse, spell, uirc

COUNT, SEED = int(os.environ.get("COUNT") or 250), int(os.environ.get("SEED") or 1)


def cases(input_count):
    """Each program, with inputs and what it gives on them: None for an error."""
    for seed in range(SEED, SEED + COUNT):
        stream = random.Random(seed)
        source = random_program(stream)
        inputs = [random_arguments(stream) for _ in range(input_count)]
        program = parse(source)
        yield seed, source, [(arguments, outcome(program, arguments)) for arguments in inputs]


def outcome(program, arguments):
    try:
        return evaluate(program, "%out", arguments)
    except Failure:
        return None


def call(number, arguments):
    *scalars, vector = arguments
    return (f"%v{number} = stack {' '.join(map(spell, vector))}\n"
            f"%r{number} = call %out {' '.join(map(spell, scalars))} %v{number}\n")


def expectation(number, value):
    text = f"%t{number} = assert %r{number} {spell(value)}\n"
    if spell(value) in ("0.0", "-0.0"):  # which an assert alone takes for equal
        text += (f"%s{number} = recip %r{number}\n"
                 f"%u{number} = assert %s{number} {spell(value).replace('0.0', 'inf')}\n")
    return text


class Properties(unittest.TestCase):
    def test_run_agrees_with_the_reference(self):
        for seed, source, results in cases(12):
            with self.subTest(seed=seed):
                checks = "".join(call(i, arguments) + expectation(i, value)
                                 for i, (arguments, value) in enumerate(results)
                                 if value is not None)
                self.assertEqual(uirc("run", source + checks), (0, "", ""), source + checks)
                for arguments in [arguments for arguments, value in results if value is None][:1]:
                    failing = source + call(0, arguments) + "%t = assert %r0 %r0\n"
                    self.assertEqual(uirc("run", failing)[0], 2, failing)

    def test_simplify_keeps_every_bit_and_adds_no_operation(self):
        for seed, source, results in cases(100):
            with self.subTest(seed=seed):
                status, output, errors = uirc("simplify", source)
                self.assertEqual((status, errors), (0, ""), source)
                self.assertEqual(uirc("run", output), (0, "", ""), output)
                simplified = parse(output)
                self.assertLessEqual(count_operations(simplified), count_operations(parse(source)))
                for arguments, value in results:
                    if value is not None:
                        self.assertEqual(spell(outcome(simplified, arguments)), spell(value),
                                         f"on {arguments}\n{source}\n{output}")
