"""Files that NumPy wrote are read, and NumPy reads the files that are written."""
import unittest

import numpy as np

from program import ProgramTest

COPY = "param a, b, c\nindex i in 1..a, j in 1..b, k in 1..c\ninput x[i,j,k] : {0}\noutput y[i,j,k] : {0}\ny[i,j,k] = x[i,j,k]\n"


class NumPy(ProgramTest):
    def copy(self, type_name, source, target):
        self.systole("run", self.write("copy.sys", COPY.format(type_name)), "--in", f"x={source}", "--out", f"y={target}")
        return self.folder / target

    def test_every_number_type_byte_order_and_layout(self):
        counts = np.random.default_rng(1).integers(0, 100, (35, 3, 2))
        for number, code in enumerate("?bBhHiIqQefdgFDG"):
            with self.subTest(code):
                saved = counts.astype(np.dtype(code).newbyteorder("<>"[number % 2]), order="CFF"[number % 3])
                with open(self.folder / "x.npy", "wb") as file:
                    np.lib.format.write_array(file, saved, version=(number % 3 + 1, 0))
                np.testing.assert_array_equal(np.load(self.copy("c128", "x.npy", "y.npy")), saved)

    def test_complex_cube_through_csv_and_onto_its_own_input(self):
        cube = np.random.default_rng(2).normal(size=(2, 3, 8)).view(complex)
        np.savetxt(self.folder / "x.csv", cube.reshape(-1, 4), delimiter=",", header="shape: 2x3x4")
        table = np.loadtxt(self.copy("c128", "x.csv", "x.csv"), delimiter=",", dtype=complex)
        np.testing.assert_array_equal(table.reshape(cube.shape), cube)
        np.testing.assert_array_equal(np.load(self.copy("c64", "x.csv", "y.npy")), cube.astype("c8"), strict=True)


if __name__ == "__main__":
    unittest.main()
