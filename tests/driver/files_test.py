"""Files that other programs packed or piped, and files that no command may lose."""
import bz2
import gzip
import io
import lzma
import resource
import tarfile
import unittest
import zipfile

import numpy as np
from program import ProgramTest, Terminal

COPY = "y[i] = x[i]\n"
BYTES = "input x[i] : {0}\noutput y[i] : {0}\n" + COPY


def zstd(data):
    """One frame that holds one raw block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


class Reading(ProgramTest):
    def words(self, source, program=COPY):
        return "run", self.write("p.sys", program), "--in", f"x={source}"

    def saved(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def gives(self, expected, source, program=COPY, **options):
        self.assertEqual(self.systole(*self.words(source, program), **options).stdout, f"y = {expected}\n", source)

    def test_every_format_may_be_compressed(self):
        array = io.BytesIO()
        np.save(array, [65, 67])
        for ending, pack in PACKERS.items():
            for name, content in (("a.npy", array.getvalue()), ("a.csv", b"65\n67\n"), ("a.fa", b">a\nac\n"), ("a.bin", b"AC"), ("a", b"AC"),
                                  ("a.mtx", b"%%MatrixMarket matrix array integer general\n2 1\n65\n67\n")):
                self.gives("65 67", self.saved(f"{name}.{ending}", pack(content)), BYTES.format("u8"))
            self.gives("1 2", self.saved("joined", pack(b"1\n") + pack(b"2\n")))

    def test_damage_is_an_error(self):
        text = b"".join(b"%d\n" % row for row in range(1, 3000))
        for ending, pack in PACKERS.items():
            self.refuses("damaged or cut short", *self.words(self.saved(f"a.csv.{ending}", pack(text)[:-9])))
        self.refuses("damaged", *self.words(self.saved("a.csv.gz", gzip.compress(text, 0).replace(b"1234", b"4321"))))
        np.savez(self.folder / "a.npz", x=np.frombuffer(b"1234", np.uint8))
        self.refuses("damaged", *self.words(self.saved("a.npz", (self.folder / "a.npz").read_bytes().replace(b"1234", b"4321"))))

    def test_an_archive_gives_its_only_member_or_the_named_one(self):
        for save in (np.savez, np.savez_compressed):
            for arrays in (dict(α=[1, 2]), dict(w=[0], x=[1, 2], z=[3])):
                save(self.folder / "a.npz", **arrays)
                self.gives("1 2", "a.npz")
        np.savez(self.folder / "a.npz", v=[1], w=[2])
        self.refuses("none is named 'x'.*v.npy, w.npy", *self.words("a.npz"))
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            for name, text in (("data/", ""), ("data/a.csv", "1\n2\n"), ("__MACOSX/data/._a.csv", "?")):
                archive.writestr(name, text)
        self.gives("1 2", "a.zip")
        with tarfile.open(self.folder / "a.tar.gz", "w:gz") as archive:
            archive.add(self.folder / self.write("a.csv", "1\n2\n"), "a/a.csv")
        self.gives("1 2", "a.tar.gz")

    def test_standard_input_goes_by_its_content_and_serves_once(self):
        self.gives("3 -1 2", "-", BYTES.format("i8"), input="3\n-1\n2\n")
        self.gives("65 67 71", "-", BYTES.format("u8"), input=">a\n;note\nac g\n")
        self.gives("104 105", "-", BYTES.format("u8"), input="hi")
        self.gives("51 10 52", "bin:-", BYTES.format("u8"), input="3\n4")
        self.refuses("standard input.*already", *self.words("-", "y[i] = x[i] + w[i]"), "--in", "w=-", input="1\n")

    def test_an_output_of_any_ending_reads_back(self):
        self.systole(*self.words("[1.5,2]"), "--out", "y=y.dat")
        self.gives("1.5 2", "y.dat")


class Keeping(ProgramTest):
    def setUp(self):
        super().setUp()
        self.files = {"p.sys": COPY, "x.csv": "1\n2\n"}
        for name, text in self.files.items():
            self.write(name, text)

    def assert_kept(self):
        self.assertEqual({name: (self.folder / name).read_text() for name in self.files}, self.files)

    def test_only_out_replaces_a_file_that_is_read(self):
        (self.folder / "link.csv").symlink_to("x.csv")
        for verb, flag in (("sim", "--trace"), ("sim", "--stats"), ("run", "--stats"), ("map", "-o")):
            self.refuses("would overwrite the input 'x'", verb, "p.sys", "--in", "x=x.csv", flag, "link.csv")
        with open(self.folder / "x.csv") as data:
            self.refuses("would overwrite", "run", "p.sys", "--in", "x=-", "--stats", "x.csv", stdin=data)
        for line in (":run --stats p.sys", ":run --out y=p.sys", ":sim --trace x.csv", ":compile --emit asm -o p.sys"):
            self.refuses("would overwrite", "repl", "p.sys", "--in", "x=x.csv", input=line + "\n")
        self.assert_kept()
        self.systole("run", self.write("twice.sys", "y[i] = 2 * x[i]"), "--in", "x=x.csv", "--out", "y=x.csv")
        self.assertEqual((self.folder / "x.csv").read_text(), "2\n4\n")

    def test_an_empty_path_is_not_the_current_folder(self):
        self.write("twice.v", "mine")
        source = self.write("twice.sys", "input x[i] : i8\noutput y[i] : i32\ny[i] = 2 * x[i]")
        self.refuses("path of an output is empty", "compile", source, "--size", 2, "--emit", "verilog", "-o", "")
        self.assertEqual((self.folder / "twice.v").read_text(), "mine")

    def test_save_replaces_only_what_it_has_seen(self):
        self.refuses("never loaded.*--force", "repl", input="z = 1\n:save p.sys\n")
        self.assert_kept()
        self.systole("repl", "p.sys", input="z = 1\n:save\nz = 2\n:save ./p.sys\n:undo\n:undo\n:save\n")
        self.assertEqual((self.folder / "p.sys").read_text(), COPY + "z = 1\n")
        with Terminal(self.folder, "repl", "p.sys") as terminal:
            terminal.await_prompt()
            self.write("p.sys", COPY)
            self.assertIn("has changed", terminal.enter(":save"))
            self.assert_kept()
            self.assertIn("saved", terminal.enter(":save --force"))

    def test_repls_share_the_history_and_a_failed_write_keeps_it(self):
        history = self.folder / ".local/state/systole/history"
        with Terminal(self.folder, "repl") as first, Terminal(self.folder, "repl") as second:
            first.await_prompt()
            second.await_prompt()
            for terminal, line in ((first, "11"), (second, "22"), (first, "33")):
                terminal.enter(line)
            resource.prlimit(second.process.pid, resource.RLIMIT_FSIZE, (16, 16))
            self.assertEqual(second.enter("44"), "44\n")
        self.assertEqual(history.read_text().split()[1:], ["11", "22", "33"])
        self.assertEqual(history.stat().st_mode & 0o777, 0o600)


if __name__ == "__main__":
    unittest.main()
