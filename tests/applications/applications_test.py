"""Each application gives what its plain loops give, and has an array that agrees or a reason why it has none."""
import unittest

from applications import APPLICATIONS, checked_calls, compiled, plain_loops
from program import ProgramTest

# Its operands come from distances that vary in two directions.
WITHOUT_ARRAY = {"nussinov": "no systolic array computes.*note: .*help: "}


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
                if application.name in WITHOUT_ARRAY:
                    self.refuses(WITHOUT_ARRAY[application.name], "map", application.source)
                    continue
                said = self.systole("verify", application.source, "--size", 4, "--trials", 1, "--only", "simulator").stdout
                self.assertRegex(said, "simulator +agrees")


if __name__ == "__main__":
    unittest.main()
