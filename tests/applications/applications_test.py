"""Each application gives what its plain loops give, and has an array that agrees."""
import unittest

from applications import APPLICATIONS, checked_calls, compiled, plain_loops
from program import ProgramTest


class Applications(ProgramTest):
    def test_native_code_agrees_with_plain_loops(self):
        loops = plain_loops(self.folder, "-O0", "-Wall", "-Wextra", "-Werror")
        for application in APPLICATIONS:
            with self.subTest(application.name):
                _, ours = checked_calls(application, application.test_sizes, loops, compiled(application, self.folder))
                self.assertEqual(ours(), 0)

    def test_arrays_agree_with_the_interpreter(self):
        for application in APPLICATIONS:
            with self.subTest(application.name):
                said = self.systole("verify", application.source, "--size", 4, "--trials", 1, "--only", "simulator").stdout
                self.assertRegex(said, "simulator +agrees")


if __name__ == "__main__":
    unittest.main()
