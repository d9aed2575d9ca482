"""Faults that tools of this kind are known for, each tried on every back end that it can affect."""
import json
import unittest

import numpy as np

from program import EXAMPLES, ProgramTest

PRODUCT = "param M, N, K\nindex i in 1..M, j in 1..N, k in 1..K\ninput A[i,k], B[k,j] : i8\noutput C[i,j] : i32\n"
RECURRENCE = PRODUCT + "c[i,j,0] = {}\nc[i,j,k] = {}\nC[i,j] = c[i,j,K]\n"
SPELLINGS = [RECURRENCE.format(0, "c[i,j,k-1] + A[i,k] * B[k,j]"), RECURRENCE.format(0, "B[k,j] * A[i,k] + c[i,j,k-1]"),
             PRODUCT + "C[i,j] = sum[k](B[k,j] * A[i,k])\n"]
MIN_PLUS = RECURRENCE.format(1000, "min(c[i,j,k-1], A[i,k] + B[k,j])")
BYTES = EXAMPLES / "matmul_i8.sys"


def sizes(m, n, k):
    return "-D", f"M={m}", "-D", f"N={n}", "-D", f"K={k}"


class Pitfalls(ProgramTest):
    def agree_everywhere(self, source, *flags):
        said = self.systole("verify", source, "--trials", 1, *flags).stdout
        for back_end in ("native", "simulator", "verilog"):
            self.assertRegex(said, f"{back_end} +agrees")

    def counted(self, source, *flags):
        self.systole("sim", source, "--random", 1, "--stats", "stats.json", *flags)
        return json.loads((self.folder / "stats.json").read_text())

    def test_every_spelling_of_a_product_maps_and_compiles_alike(self):
        for text in SPELLINGS:
            source = self.write("product.sys", text)
            stats = self.counted(source, "--size", 4)
            self.assertEqual((stats["pe_count"], stats["steps"], stats["operations"]), (16, 10, 64), text)
            explained = self.systole("run", source, "--size", 4, "--random", 1, "--explain")
            self.assertIn("stationary shape", explained.stdout + explained.stderr, text)

    def test_an_extent_of_one(self):
        for extents in ((1, 3, 2), (3, 1, 2), (3, 2, 1)):
            self.agree_everywhere(BYTES, *sizes(*extents))

    def test_ragged_tiles_are_masked_and_not_padded(self):
        self.agree_everywhere(BYTES, *sizes(7, 11, 5), "--array", "4x3")
        self.agree_everywhere(self.write("min_plus.sys", MIN_PLUS), *sizes(7, 11, 5), "--array", "4x3")

    def test_arrays_of_any_shape(self):
        for shape in ("1x1", "3x5", "16x16"):
            self.agree_everywhere(BYTES, *sizes(4, 6, 3), "--array", shape)

    def test_tiles_back_to_back(self):
        for space in ("i,j", "k,j"):
            self.agree_everywhere(BYTES, *sizes(8, 6, 4), "--array", "2x2", "--space", space)

    def test_operations_are_the_points_on_any_array(self):
        for shape in ("3x5", "16x16", "128x128"):
            stats = self.counted(BYTES, *sizes(100, 70, 50), "--array", shape)
            self.assertEqual(stats["operations"], 350_000)
            self.assertLessEqual(stats["utilization"], 1)

    def test_more_points_than_32_bits_count(self):
        n = 1300
        np.save(self.folder / "ones.npy", np.ones((n, n), np.int8))
        flags = ("--in", "A=ones.npy", "--in", "B=ones.npy", "--out", "C=C.npy")
        self.systole("run", BYTES, *flags)
        np.testing.assert_array_equal(np.load(self.folder / "C.npy"), n)
        (self.folder / "C.npy").unlink()
        self.assertEqual(self.counted(BYTES, *flags, "--array", "32x32", "--space", "i,j")["operations"], n ** 3)
        np.testing.assert_array_equal(np.load(self.folder / "C.npy"), n)

    def test_the_high_bit_of_an_unsigned_type_is_no_sign(self):
        source = self.write("high.sys", "input x[i] : u16\noutput y : i64\ny = sum[i](x[i] + (x[i] > 1))\n")
        self.assertIn("65538", self.systole("run", source, "--in", "x=[32768,32768]").stdout)
        self.agree_everywhere(source, "--in", "x=[32768,32768]")

    def test_a_padded_convolution_reads_no_padding(self):
        source = self.write("padded.sys", "param n\nindex y in 0..n-1, r in -1..1\ninput x[0..2*n-2], w[r] : i8\noutput out[y] : i32\n"
                                          "out[y] = sum[r if 0 <= 2*y+r <= 2*n-2](x[2*y+r] * w[r])\n")
        self.agree_everywhere(source, "--size", 4)
        self.assertEqual(self.counted(source, "--size", 4)["operations"], 10)


if __name__ == "__main__":
    unittest.main()
