"""Mapping, simulating and emitting from Python give what the commands give."""
import contextlib
import doctest
import json
import pickle
import unittest

import numpy as np
import pandas

import systole
from package import A, B, PRODUCT, PackageTest, equal, example
from program import EXAMPLES, ROOT
from run_page import BLOCK


class Designs(PackageTest):
    def test_keywords_are_the_flags_and_attributes_the_json(self):
        design = example("matmul").map(sizes={"M": 6}, N=5, size=4, array=(2, 3), space=["k", "j"], schedule=np.ones(3, int), broadcast=False)
        flags = (EXAMPLES / "matmul.sys", *"-D M=6 -D N=5 --size 4 --array 2x3 --space k,j --schedule 1,1,1".split())
        printed = json.loads(self.systole("map", *flags, "--format", "json").stdout)
        for name, value in (printed["arrays"][0] | printed).items():
            self.assertEqual(getattr(design, name), value, name)
        self.assertEqual(str(design), self.systole("map", *flags).stdout.rstrip("\n"))
        self.assertEqual(design._repr_svg_(), self.systole("map", *flags, "--format", "svg").stdout)
        design.save(self.folder / "graph.dot", view="graph")
        self.assertIn("digraph", (self.folder / "graph.dot").read_text())

        self.systole("sim", *flags, "--random", 1, "--stats", "stats.json", "--out", "C=c.npy")
        run = pickle.loads(pickle.dumps(design)).simulate(random=1)
        equal(run.outputs["C"], np.load(self.folder / "c.npy"))
        for name, value in json.loads((self.folder / "stats.json").read_text()).items():
            self.assertTrue(name.endswith("_seconds") or getattr(run, name) == value, name)

    def test_the_figures_of_several_stages_are_the_simulators(self):
        two = systole.Program("t_ij = ∑_k a_ik b_kj\ny_ij = ∑_l t_il x_lj")
        for design in two.map(size=3), two.map(size=4, array=2, sram="1K", bandwidth=2):
            self.assertGreater(len(design.arrays), 1)
            run = design.simulate(random=1)
            for name in design.figures.keys() - {"params"}:
                self.assertEqual(design.figures[name], run.figures[name], name)
        self.assertGreater(design.stalls, 0)

    def test_a_design_too_large_to_draw_or_animate_has_figures(self):
        design = PRODUCT.map(size=1024, topology="mesh")
        self.assertIsNone(design._repr_svg_())
        self.assertIn("1048576 PEs", repr(design))
        self.assertIn("no animation", PRODUCT.map(size=80, array="4x4").simulate(random=1)._repr_html_())

    def test_sizes_that_were_left_open_follow_the_data(self):
        equal(PRODUCT.map(array="2x2").simulate(a=A, b=B.tolist()).outputs["c"], A @ B)
        self.raises("the sizes disagree", PRODUCT.map(size=3).simulate, a=A, b=B)
        self.assertEqual(PRODUCT.map(array="2x2").simulate(size=5, random=1).operations, 125)
        for keyword, value in ("size", 4), ("Ni", 4), ("topology", "hex"):
            self.raises("would make another design", PRODUCT.map(size=3).simulate, random=1, **{keyword: value})
        self.assertEqual(PRODUCT.map(a=A, b=B).params, {"Ni": 5, "Nj": 3, "Nk": 7})

    def test_sizes_at_run_time_follow_the_data(self):
        design = PRODUCT.map(size=2, max={"Nk": 8})
        equal(design.simulate(a=A[:2], b=B[:, :2]).outputs["c"], A[:2] @ B[:, :2])
        for keywords, operations in ({}, 8), ({"Nk": 5}, 20), ({"sizes": {"Nk": 6}}, 24):
            self.assertEqual(design.simulate(random=1, **keywords).operations, operations)
        self.raises("beyond --max Nk=8", design.simulate, Nk=9, random=1)
        self.raises("the sizes disagree", design.simulate, a=A, b=B)
        self.assertEqual(PRODUCT.map(Nk=2, array=(2, 2), max=["Ni=8", "Nk=8"]).simulate(Nk=4, random=1).operations, 36)

    def test_an_option_may_be_given_again_in_any_form(self):
        schedule = np.ones(3, int)
        design = PRODUCT.map(size=2, schedule=schedule)
        self.assertEqual(design.simulate(random=1, schedule=schedule, size="2", pipeline=False).reads.a, 4)
        schedule[0] = 2
        self.assertEqual((design.schedule, design.links[0].delay), ([1, 1, 1], 1))
        self.raises("'pipeline' would make another design", design.verilog, self.folder, pipeline=True)

    def test_latencies_are_the_commands(self):
        printed = self.systole("map", EXAMPLES / "matmul_i8.sys", *"--size 2 --space i,j --latency mul=2,add=2".split()).stdout
        self.assertEqual(str(example("matmul_i8").map(size=2, space="i,j", latency={"mul": 2, "add": 2})), printed.rstrip("\n"))

    def test_an_animation_shows_the_data_as_it_was(self):
        a = np.full((2, 2), 4321.0)
        run = PRODUCT.map(size=2).simulate(a=a, b=np.eye(2))
        a[...] = 0
        self.assertIn("4321", run.html())

    def test_a_programs_options_and_consts_reach_its_arrays(self):
        source = "const gain = 2\nparam n\nindex i in 1..n\ninput x[i] : u8\noutput y[i] : u8\ny[i] = gain * x[i]"
        design = systole.Program(source, check_overflow=False, strict_fp=True).map(n=2, gain=3)
        equal(design.simulate(x=[1, 100]).outputs["y"], [3, 44])
        design.verilog(self.folder)
        self.assertTrue((self.folder / "recurrence.v").exists())
        self.raises("300", systole.Program(source).map(sizes={"gain": 3}).simulate, x=[100])

    def test_traces(self):
        design = example("edit_distance").map(a="abc", b="ab")
        self.assertEqual(design.simulate(a="abc", b="xb", trace=self.folder / "run.vcd").outputs, {"distance": 2})
        self.assertIn("$enddefinitions", (self.folder / "run.vcd").read_text())
        self.assertIn("cycle", design.simulate(symbolic=True).table)

    def test_explore_gives_rows_for_pandas(self):
        rows = PRODUCT.explore(size=3)
        self.write("product.sys", PRODUCT.source)
        self.assertEqual(rows, json.loads(self.systole("explore", "product.sys", "--size", 3, "--format", "json").stdout)["candidates"])
        self.assertEqual(pandas.DataFrame(rows).steps.tolist(), [row.steps for row in rows])
        self.assertEqual(PRODUCT.explore(size=3, top=2), rows[:2])
        self.assertEqual(PRODUCT.map(size=3, pick=4).projection, rows[3].projection)
        self.assertIn("&lt;b&gt;", systole.Table([systole.Row(name="<b>")])._repr_html_())

    def test_verilog_is_the_commands(self):
        example("matmul_i8").map(size=2).verilog(self.folder / "ours", name="top", A=[[1, 2], [3, 4]], B=np.eye(2))
        self.systole("compile", EXAMPLES / "matmul_i8.sys", "--emit", "verilog", "-o", "theirs", "--name", "top",
                     "--in", "A=[[1,2],[3,4]]", "--in", "B=[[1,0],[0,1]]")
        ours, theirs = ({path.name: path.read_text() for path in (self.folder / name).iterdir()} for name in ("ours", "theirs"))
        self.assertIn("top.v", ours)
        self.assertEqual(ours, theirs)

    def test_mistakes(self):
        for keyword, value in ("topology", "ring"), ("topolgy", "hex"), ("schedule", "1,1,-1"), ("array", "0"):
            printed = self.systole("map", EXAMPLES / "matmul.sys", f"--{keyword}", value, status=1).stderr
            self.assertEqual(self.raises("error", example("matmul").map, **{keyword: value}), printed.rstrip())
        self.raises("takes no value", PRODUCT.map, broadcast="no")
        self.raises("needs a value", PRODUCT.map, topology=True)
        self.raises("no param or const named 'n'", PRODUCT.map, sizes={"n": 2})
        self.raises("no keyword 'stats'", PRODUCT.map, stats="-")
        design = PRODUCT.map()
        self.raises("give the keyword b=DATA", design.simulate, a=A)
        self.raises("did you mean 'b'", design.simulate, a=A, B=B)
        self.assertFalse(hasattr(design, "nothing"))

    def test_docstrings_list_the_flags(self):
        self.assertIn("topology='linear' | 'mesh' | 'hex'", systole.Program.map.__doc__)


class Studies(PackageTest):
    def test_rows_are_the_commands_flattened(self):
        layers = [("first, wide", 8, 8, 3, 3, 2, 4, 1), ("second", 6, 6, 1, 1, 4, 4, 2)]
        frame = pandas.DataFrame(layers, columns=["Layer", "H", "W", "Fh", "Fw", "Channels", "Filters", "Stride"])
        frame.to_csv(self.folder / "net.csv", index=False)
        printed = json.loads(self.systole("study", "net.csv", "--array", "2x2,4x2", "--dataflow", "ws", "--format", "json").stdout)
        for table in self.folder / "net.csv", layers, frame, pandas.DataFrame(layers):
            rows = systole.study(table, array=[(2, 2), "4x2"], dataflow="ws")
            for ours, theirs in (rows, printed["layers"]), (rows.totals, printed["totals"]):
                self.assertEqual(ours, pandas.json_normalize(theirs, sep="_").to_dict("records"))

    def test_m_n_and_k_go_by_name(self):
        layers = [{"K": 2, "layer": "fc", "M": 4, "N": 8}]
        for table in layers, pandas.DataFrame(layers):
            row, = systole.study(table, array=(2, 2), dataflow="os")
            self.assertEqual((row.name, row.M, row.N, row.K), ("fc", 4, 8, 2))

    def test_mistakes(self):
        self.raises("<layers>:3:", systole.study, [("a", 1, 1, 1), ("b", 1, "x", 1)])
        self.raises("all have 4 items", systole.study, [(1, 2, 3)])
        self.raises("all have 4 items", systole.study, None)


class Manual(PackageTest):
    def test_the_pages_examples(self):
        (self.folder / "examples").symlink_to(EXAMPLES)
        for page in "README.md", "docs/tutorial.md", "docs/python.md":
            blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
            for kind, text in blocks:
                if " file=" in kind:
                    self.write(kind.split(" file=")[1], text)
            session = doctest.DocTestParser().get_doctest("".join(text for kind, text in blocks if kind == "pycon"), {}, page, page, 0)
            with contextlib.chdir(self.folder):
                failed, tried = doctest.DocTestRunner().run(session)
            self.assertEqual((failed, tried > 0), (0, True), page)


if __name__ == "__main__":
    unittest.main()
