"""The built program, driven as a user would: from a shell, or on a terminal."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
SYSTOLE = Path(os.environ.get("SYSTOLE", ROOT / "build/systole")).resolve()
SANITIZER_OPTIONS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
measures_memory = unittest.skipIf(SANITIZER_OPTIONS, "a sanitizer takes memory of its own")
SLOWDOWN = 15 if SANITIZER_OPTIONS else 1
PROMPTS = ("systole> ", "     ... ")


class ProgramTest(unittest.TestCase):
    """Each test has an empty folder to run commands in."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *command, status=0, **options):
        done = subprocess.run([str(word) for word in command], cwd=self.folder, capture_output=True, text=True,
                              timeout=options.pop("timeout", 120) * SLOWDOWN, **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def systole(self, *words, **options):
        return self.call(SYSTOLE, *words, **options)

    def refuses(self, pattern, *words, **options):
        self.assertRegex(self.systole(*words, status=1, **options).stderr, re.compile(pattern, re.S))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name


class Terminal:
    """The program on a pseudo-terminal of its own, with `folder` as its home."""

    def __init__(self, folder, *words, **environment):
        self.keyboard, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 50, 100, 0, 0))
        self.process = subprocess.Popen(
            [SYSTOLE, *words], stdin=screen, stdout=screen, stderr=screen, cwd=folder, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env={"HOME": str(folder), "PATH": os.environ["PATH"], "TERM": "xterm", "NO_COLOR": "1", **SANITIZER_OPTIONS,
                 **environment})
        os.close(screen)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def press(self, keys):
        os.write(self.keyboard, keys.encode())

    def read_until(self, pattern, seconds=20):
        """What is shown up to the end of the pattern's first match."""
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern.encode(), self.unread)):
            if not select.select([self.keyboard], [], [], max(0, deadline - time.monotonic()))[0]:
                raise AssertionError(f"no /{pattern}/ in {self.unread.decode(errors='replace')!r}")
            self.unread += os.read(self.keyboard, 65536)
        shown, self.unread = self.unread[:found.end()], self.unread[found.end():]
        return shown.decode().replace("\r", "")

    def await_prompt(self):
        """What is shown before the next prompt. Keys typed before the editor has the terminal would be echoed twice."""
        shown = self.read_until(r"\n(systole> |     \.\.\. )")
        while termios.tcgetattr(self.keyboard)[3] & termios.ICANON:
            time.sleep(0.002)
        return shown[:-len(PROMPTS[0])]

    def enter(self, line):
        """The answer to a line, without its echo."""
        self.press(line + "\r")
        return self.await_prompt().split("\n", 1)[1]
