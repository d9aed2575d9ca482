"""A program as a function on Python's data."""
import array
import functools
import pickle
import tracemalloc
import unittest
from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas

import systole
from package import A, B, PRODUCT, PackageTest, equal, example


@functools.cache
def copier(type_name):
    return systole.Program(f"param n\nindex i in 1..n\ninput x[i] : {type_name}\noutput y[i] : {type_name}\ny[i] = x[i]")


def peak_bytes():
    """Of resident memory, since the last time that this was asked."""
    with open("/proc/self/status") as status, open("/proc/self/clear_refs", "w") as reset:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        reset.write("5")
    return 1024 * peak


class Data(PackageTest):
    def test_every_layout_and_type_gives_the_same_product(self):
        unaligned = np.ndarray(A.shape, float, bytearray(A.nbytes + 1), offset=1)
        unaligned[...] = A
        frozen = A.copy()
        frozen.flags.writeable = False
        for a in (A, A.tolist(), tuple(A), np.asfortranarray(A), np.repeat(A, 2, 1)[:, ::2], A[::-1].copy()[::-1], unaligned, frozen,
                  A.astype(">f4"), A.astype(np.int8), A.astype(np.longdouble), A.astype(complex), A.astype(np.float16), A.astype(object),
                  np.ma.array(A), pandas.DataFrame(A), pandas.DataFrame(A).astype("Int64"), memoryview(A)):
            c = PRODUCT(a=a, b=B)
            self.assertEqual((type(c), c.dtype), (np.ndarray, float))
            equal(c, A @ B)
        equal(PRODUCT(a=np.broadcast_to(2, (5, 7)), b=B), np.full((5, 7), 2) @ B)

    def test_a_value_arrives_whole(self):
        for type_name, given, expected in (
                ("u64", [2**64 - 1, 1], [2**64 - 1, 1]), ("i64", [2**62 + 1, 2.0, 2.0**60], [2**62 + 1, 2, 2**60]),
                ("f64", [10**30, Fraction(1, 4), Decimal("0.5"), True], [1e30, 0.25, 0.5, 1]), ("f32", [0.1], [np.float32(0.1)]),
                ("u8", "aé", [97, 195, 169]), ("i8", b"\xff", [-1]), ("u8", bytearray(b"a"), [97]), ("u8", np.array([b"a"]), [97]),
                ("i64", range(3), [0, 1, 2]), ("i64", array.array("h", [-5]), [-5]), ("bool", [0, 1.0], [False, True]),
                ("c64", [1 + 2j, 3], [1 + 2j, 3]), ("f64", [[1], [2]], [1, 2]), ("i4", np.int8([-8, 7]), [-8, 7]),
                ("i64", deque([2**62 + 1, 2.0]), [2**62 + 1, 2]), ("i64", pandas.DataFrame({"a": [2**62 + 1], "b": [2.0]}), [2**62 + 1, 2]),
                ("f64", [pandas.Series([1e20, 1])], [1e20, 1]), ("u1", np.array([True, False]), [1, 0]), ("f16", np.array([1.5], ">f2"), [1.5]),
                ("f16", [0.1], [np.float16(0.1)]), ("bf16", np.float32([1, 257]), [1, 256])):
            self.assertEqual(copier(type_name)(x=given).tolist(), expected, (type_name, given))

    def test_a_value_that_doesnt_fit_is_an_error(self):
        for type_name, given, words in (
                ("i8", [1, 300], "300 doesn't fit in x[2], of type i8"), ("u8", np.array([-1]), "-1 doesn't fit"),
                ("i64", [0.5], "0.5 doesn't fit"), ("i64", [np.nan], "nan doesn't fit"), ("f32", [1e39], "doesn't fit"),
                ("u64", [2**64], "18446744073709551616 doesn't fit"), ("u64", [2**63, -1], "-1 doesn't fit"), ("f64", [1j], "doesn't fit"),
                ("bool", np.uint8([2]).view(bool), "2 doesn't fit"), ("i4", np.int8([7, 8]), "8 doesn't fit in x[2]"),
                ("f64", "12", "a string is a vector of bytes"),
                ("f64", ["1"], "holds '1', which isn't a number"), ("f64", None, "holds None"), ("f64", [[1], [2, 3]], "differs in length"),
                ("f64", np.array(["2020"], "M8[Y]"), "isn't a number type"), ("f64", np.ma.masked_equal([1, 2], 2), "masked"),
                ("f64", [np.ma.masked_equal([2], 2)], "masked"), ("f64", [10**400], "doesn't fit"),
                ("f64", [1, np.ma.masked], "masked"), ("f64", [[np.ma.masked_equal([2], 2)]], "masked"),
                ("f64", functools.reduce(lambda inner, _: [inner], range(5000), 1), "more than 64 deep"),
                ("f64", {1: 2}, "isn't a number"), ("f64", np.ones((2, 2)), "'x' is a vector, but the data is a matrix"),
                ("f64", [], "'x' has length 0"), ("u8", "\ud800", "isn't valid Unicode")):
            self.raises(words, copier(type_name), x=given)

    def test_arrays_of_the_right_type_arent_copied(self):
        program = copier("f64")
        x, y = np.ones(1 << 23), np.ones(1 << 23)
        program(x=x[:9])
        peak_bytes()
        before = peak_bytes()
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        program(x=x, out=y)
        self.assertLess(peak_bytes() - before + tracemalloc.get_traced_memory()[1], x.nbytes / 4)


class Results(PackageTest):
    def test_one_scalar_or_a_named_tuple(self):
        distance = example("edit_distance")(a="kitten", b=b"sitting")
        self.assertEqual((type(distance), distance), (np.int32, 3))
        factors = pickle.loads(pickle.dumps(example("lu")(A=[[2, 1], [4, 5]])))
        self.assertEqual((factors._fields, factors.L.tolist(), factors.U.tolist()), (("L", "U"), [[0, 0], [2, 0]], [[2, 1], [0, 3]]))

    def test_out_is_filled_whole(self):
        lower, upper = np.full((2, 2), np.nan), np.full((2, 4), np.nan)[:, ::2]
        factors = example("lu")(A=[[2, 1], [4, 5]], out=(lower, upper))
        self.assertTrue(factors.L is lower and factors.U is upper)
        self.assertEqual((lower.tolist(), upper.tolist()), ([[0, 0], [2, 0]], [[2, 1], [0, 3]]))
        self.assertIs(example("lu")(A=[[1, 0], [7, 1]], out={"L": lower}).L, lower)
        self.assertEqual(lower[1, 0], 7)

    def test_out_may_be_an_input(self):
        square = np.random.default_rng(2).integers(0, 9, (300, 300)).astype(float)
        expected = square @ square
        PRODUCT(a=square, b=square, out=square)
        equal(square, expected)

    def test_out_may_be_any_view_and_loses_its_mask(self):
        for out in np.zeros((3, 5)).T, np.zeros((9, 7))[::-2, ::3], np.ma.array(np.zeros((5, 3)), mask=True):
            self.assertIs(PRODUCT(a=A, b=B, out=out), out)
            self.assertEqual(out.tolist(), (A @ B).tolist())

    def test_a_wrong_out_is_refused(self):
        for out, words in ((np.zeros((3, 5)), "has the shape (5, 3)"), (np.zeros((5, 3), "f4"), "is float64"), ([1, 2], "an array for each"),
                           (np.broadcast_to(0.0, (5, 3)), "may be written"), ({"d": np.zeros((5, 3))}, "no output named 'd'")):
            self.raises(words, PRODUCT, a=A, b=B, out=out)
        for strides in (0, 8), (8, 8):
            self.raises("overlap", PRODUCT, a=A, b=B, out=np.lib.stride_tricks.as_strided(np.zeros(7), (5, 3), strides))
        self.raises("overlap", example("lu"), A=np.eye(2), out=[np.zeros((2, 2))] * 2)

    def test_code_finds_the_c_librarys_functions(self):
        np.testing.assert_allclose(example("dft")(x=[1, 2j, 3]), np.fft.fft([1, 2j, 3]))
        wide = systole.Program("input a, b, c : i64\noutput q : i64\nq = a * b / c")
        self.assertEqual(wide(a=2**62, b=2**40, c=2**50), 2**52)


class Keywords(PackageTest):
    def test_params_and_consts(self):
        ramp = systole.Program("param n\nconst ϕ = 2\nindex i in 1..n\noutput y[i] : i32\ny[i] = ϕ * i")
        self.assertEqual([ramp(n=3).tolist(), ramp(size=2, ϕ=-5).tolist(), ramp(n=np.int8(1), threads=1).tolist()], [[2, 4, 6], [-5, -10], [2]])
        self.assertIs(ramp._variant({"ϕ": "-5"}), ramp._variant({"ϕ": "-5", "n": "4"}))
        self.raises("nothing fixes the size n", ramp)
        self.raises("the size n must be a whole number of at least 1, not '2.5'", ramp, n=2.5)
        self.raises("not enough memory", ramp, n=2**40)
        self.raises("needs a number", ramp, n=1, ϕ="two")

    def test_a_programs_own_names_win(self):
        self.assertEqual(systole.Program("input out, size, self\noutput y\ny = out - size * self")(out=7, size=2, self=3), 1)

    def test_names_that_python_spells_otherwise(self):
        program = systole.Program("param ℓ\nindex i in 1..ℓ\ninput lambda\noutput return[i], ϕ\nreturn[i] = lambda * i\nϕ = lambda")
        target = np.zeros(())
        self.assertEqual(program(lambda_=3, ℓ=2, out=dict(ϕ=target)).return_.tolist(), [3, 6])
        self.assertEqual((target, program(**{"lambda": 4, "ℓ": 1}).ϕ), (3, 4))
        design = program.map(sizes=dict(ℓ=2), max=dict(ℓ=4), array=2)
        self.assertEqual(design.simulate(lambda_=3).outputs["return"].tolist(), [3, 6])
        self.raises("keyword lambda_=DATA", program, ℓ=2)
        self.raises("keyword lambda_=DATA", design.simulate)

    def test_mistakes_in_a_call(self):
        self.raises("no data for the input 'b'", PRODUCT, a=A)
        self.raises("are keywords", PRODUCT, A, B)
        self.raises("did you mean 'a'", PRODUCT, A=A, b=B)
        self.raises("you set Nk = 2", PRODUCT, a=A, b=B, Nk=2)
        self.raises("threads must be a whole number", PRODUCT, a=A, b=B, threads=0)
        self.raises("systole.load", systole.Program, "lu.sys")
        self.raises("no such file", systole.load, self.folder / "none.sys")
        self.raises("but not 'n'", systole.load, self.folder / self.write("sum.sys", "y = ∑_k x_k"), n=2)
        self.raises("program(Ni=...)", systole.Program("y_i = i"), 3)
        for source in "y_i = \alpha x_i", "y_i = \frac{x_i}{2}", "y_i = \tau x_i", "y_i = \rho x_i":
            self.raises("raw string", systole.Program, source)
        self.assertEqual(list(systole.Program("input x\n\text = x\r\ny = ext").outputs), ["y"])

    def test_integers_are_exact_unless_they_wrap(self):
        source = "input x : u8\noutput y : u8\ny = x + 200"
        self.raises("300", systole.Program(source), x=100)
        self.raises("300", systole.Program(source, check_overflow=None), x=100)
        self.assertEqual(pickle.loads(pickle.dumps(systole.Program(source, check_overflow=False)))(x=100), 44)


class Messages(PackageTest):
    def test_an_error_is_the_command_lines(self):
        path = self.folder / self.write("loop.sys", "input x[i]\noutput y[i]\ny[i] = y[i-1] + x[i]")
        self.assertEqual(self.raises("y[0]", systole.load, path), self.systole("check", path, status=1).stderr.rstrip())
        path.write_text(PRODUCT.source)
        printed = self.systole("run", path, "--in", "a=[[1,2]]", "--in", "b=[[1,2]]", status=1).stderr
        self.assertEqual(self.raises("disagree", PRODUCT, a=[[1, 2]], b=[[1, 2]]), printed.rstrip())

    def test_warnings_point_at_the_caller(self):
        with self.assertWarnsRegex(systole.SystoleWarning, "single number") as caught:
            slip = systole.Program("input x_i\ny_i = x_i")
        self.assertEqual(caught.filename, __file__)
        slip.latex()
        for at in 0, 700, 999:
            x = np.ones(1000)
            x[at] = np.nan
            with self.assertWarnsRegex(systole.SystoleWarning, rf"y\[{at + 1}\] is NaN") as caught:
                copier("f32")(x=x)
            self.assertEqual(caught.filename, __file__)
        with self.assertWarnsRegex(systole.SystoleWarning, "is infinite"):
            PRODUCT(a=[[1e300]], b=[[1e300]])
        equal(copier("f32")(x=[np.inf]), [np.inf])


if __name__ == "__main__":
    unittest.main()
