"""The fuzzer's oracle against values worked out by hand, and its judge against a program that is wrong on purpose."""
import tempfile
import unittest
from pathlib import Path

from judge import Case, Judge
from oracle import Meaning, Oracle
from syntax import parse


def meaning(formula, a, b, operands, result=None):
    source = f"input a : {operands}\ninput b : {operands}\noutput y : {result or operands}\ny = {formula}\n"
    return Oracle(parse(source), {}).run({"a": [a], "b": [b]})


class Values(unittest.TestCase):
    def test_exact_results(self):
        for wanted, *case in ((255, "min(a + b, 255)", 200, 100, "u8"), (4, "abs(a - b)", 1, 5, "u32"), (-4, "a / b", -7, 2, "i8"),
                              (1, "a % b", -7, 2, "i8"), (0xB0, "a << b", 0xAB, 4, "u8"), (0xF0, "~a", 15, 0, "u8"),
                              (32767, "sat_i16(a * b)", 65536, 65536, "i32", "i16"), (0, "a * a < b", 50_000, 100, "i32", "bool"),
                              (2 ** 64 - 1, "u64(a * a * b)", 2 ** 64 - 1, 2 ** 64 - 1, "u64"), (5, "a * b", 3, 3, "gf256"),
                              (-1, "b != 0 ? a / b : -1", 7, 0, "i32")):
            self.assertEqual(meaning(*case), Meaning({"y": [wanted]}), case)

    def test_stops(self):
        self.assertEqual(meaning("a - b", 1, 2, "u8"), Meaning(must_stop=True, overflows={("y", ())}))
        self.assertEqual(meaning("a / b", 1, 0, "i8"), Meaning(must_stop=True, divides_by_zero=True))
        self.assertEqual(meaning("a * a / b", 2 ** 40, 2 ** 40, "i64"), Meaning({"y": [2 ** 40]}, passes_64_bits=True))
        self.assertEqual([meaning("a * a / b", 3 << 30, 3 << 30, type_).passes_64_bits for type_ in ("i64", "u64")], [True, False])

    def test_a_float_has_a_tight_bound(self):
        (third,) = meaning("a / b", 1, 3, "i32", "f32").outputs["y"]
        self.assertEqual(third.value, 1 / 3)
        self.assertTrue(1e-8 < third.error < 1e-6)


class Verdicts(unittest.TestCase):
    HEAD = "param ni\nindex i in 1..ni\noutput y[i] : i8\n"

    def failure(self, meant, compiled, *flags):
        with tempfile.TemporaryDirectory() as folder:
            judge = Judge(Case(self.HEAD + meant, ("-D", "ni=9", *flags)), Path(folder), 600)
            (Path(folder) / "case.sys").write_text(self.HEAD + compiled)
            return judge.judge(verifies=False).failure

    def test_each_kind_of_wrong_answer_fails(self):
        self.assertEqual(self.failure("y[i] = 20 * i", "y[i] = 20 * i"), "")
        self.assertEqual(self.failure("y[i] = i", "y[i] = min(i, 8)"), "run: a wrong value")
        self.assertEqual(self.failure("y[i] = 20 * i", "y[i] = i8(20 * i)"), "run: finishes, but has to stop")
        self.assertEqual(self.failure("y[i] = 15 * i", "y[i] = 100 * (i == 2) * i"), "run: stops for no true reason")
        self.assertRegex(self.failure("y[i] = 1", "y[i] = 1 + i / 99", "--space", "q"), "^sim: exit 1")


if __name__ == "__main__":
    unittest.main()
