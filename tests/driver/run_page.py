"""Runs the transcripts in a Markdown page, and compares what they print with what the page shows.

usage: run_page.py [--update] PAGE...

The blocks of a page run in order, in a folder that holds `examples/` and `build/systole`, with `systole` on the PATH.

    ```console           lines that start with `$ ` go to Bash; the others are the output, both streams together
    ```repl              lines that start with a prompt are typed into the page's REPL
    ```sys file=NAME     is written to NAME; any language may stand for `sys`

In an output, `...` stands for any text. A command may fail only if the page shows its error.
--update writes the real output into the page wherever the two differ.
"""
import contextlib
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from program import EXAMPLES, PROMPTS, SYSTOLE, Terminal

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.M | re.S)
SHELL_STEP = re.compile(r"^(\$ )((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
REPL_STEP = re.compile(r"^({0})(.*)\n((?:(?!{0}).*\n)*)".format("|".join(map(re.escape, PROMPTS))), re.M)


def trimmed(text):
    return "".join(line.rstrip() + "\n" for line in text.rstrip().splitlines())


def matches(shown, printed):
    pattern = re.escape(trimmed(shown).rstrip()).replace(re.escape("..."), ".*")
    return re.fullmatch(pattern, trimmed(printed).rstrip(), re.S) is not None


class Page:
    def __init__(self, path, cleanup):
        self.path, self.cleanup, self.faults = path, cleanup, 0
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(EXAMPLES, self.folder / "examples")
        (self.folder / "build").mkdir()
        (self.folder / "build/systole").symlink_to(SYSTOLE)

    @functools.cached_property
    def repl(self):
        terminal = self.cleanup.enter_context(Terminal(self.folder))
        terminal.await_prompt()
        return terminal

    def shell(self, command):
        done = subprocess.run(["bash", "-c", command], cwd=self.folder, text=True, timeout=300, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              env={**os.environ, "PATH": f"{self.folder}/build:/usr/bin:{os.environ['PATH']}"})
        return done.stdout, done.returncode != 0

    def typed(self, line):
        printed = self.repl.enter(line)
        return printed, "error:" in printed

    def step(self, run, found):
        """Runs one command, and returns its part of the page as it should be."""
        prompt, command, shown = found.groups()
        printed, failed = run(command)
        if matches(shown, printed) and (not failed or "error:" in shown):
            return found[0]
        self.faults += 1
        print(f"{self.path}: {command}\n--- the page shows\n{shown}--- but it {'fails' if failed else 'prints'}\n{printed}")
        return f"{prompt}{command}\n{trimmed(printed)}"

    def block(self, found):
        kind, text = found.groups()
        if " file=" in kind:
            (self.folder / kind.split(" file=")[1]).write_text(text)
        elif kind == "console":
            text = SHELL_STEP.sub(functools.partial(self.step, self.shell), text)
        elif kind == "repl":
            text = REPL_STEP.sub(functools.partial(self.step, self.typed), text)
        return f"```{kind}\n{text}```"


def main(words):
    faults = 0
    for path in (Path(word) for word in words if word != "--update"):
        with contextlib.ExitStack() as cleanup:
            page = Page(path, cleanup)
            text = BLOCK.sub(page.block, path.read_text())
        faults += page.faults
        if "--update" in words:
            path.write_text(text)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
