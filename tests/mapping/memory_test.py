"""--sram and --bandwidth: the traffic that is planned, and that the simulator moves and counts."""
import json
import re
import unittest

from program import EXAMPLES, ProgramTest

PRODUCT = EXAMPLES / "matmul_i8.sys"
GRAM = "param n, m\nindex i, j in 1..n, k in 1..m\ninput A[i,k] : i8\noutput G[i,j] : i32\nG[i,j] = sum[k](A[i,k] * A[j,k])\n"
BLUR = ("param n\nindex i, j in 1..n, r in 0..2\ninput x[1..n+2, j] : i8\noutput y[i,j] : i32\n"
        "y[i,j] = sum[r](x[i+r,j])\n")
CHAIN = ("param n\nindex i, j, k in 1..n\ninput A[i,k], B[k,j] : i8\noutput D[i,j] : i32\nvar T : i32\n"
         "T[i,j] = sum[k](A[i,k] * B[k,j])\nD[i,j] = sum[k](T[k,i] * B[k,j])\n")
FIGURES = ("cycles", "stalls", "dram_read_bytes", "dram_write_bytes", "storage_bytes")


class Memory(ProgramTest):
    def plan(self, *words):
        return json.loads(self.systole("map", *words, "--format", "json").stdout)

    def traffic(self, *words):
        plan = self.plan(*words)
        return plan["dram_read_bytes"], plan["dram_write_bytes"]

    def least(self, *words):
        return int(re.search(r"at least (\d+) bytes", self.systole("map", *words, "--sram", 1, status=1).stderr)[1])

    def check(self, *words):
        """The simulator, from a schedule file, gives the values of native code and the figures that were predicted."""
        self.assertRegex(self.systole("verify", *words, "--only", "simulator", "--trials", 1).stdout, "simulator +agrees")
        self.systole("compile", *words, "--emit", "schedule", "-o", "schedule.json")
        self.systole("sim", "schedule.json", "--symbolic", "--trace", "trace.csv", "--stats", "stats.json")
        predicted, counted = (json.loads((self.folder / name).read_text()) for name in ("schedule.json", "stats.json"))
        self.assertEqual({name: counted[name] for name in FIGURES}, {name: predicted[name] for name in FIGURES})
        return predicted


class Plans(Memory):
    def test_with_room_for_all_each_byte_moves_once_and_nothing_is_slower(self):
        for space in ("i,j", "k,j", "k,i"):
            problem = (PRODUCT, "-D", "M=100", "-D", "N=70", "-D", "K=50", "--array", "8x8", "--space", space)
            free, roomy = self.plan(*problem), self.plan(*problem, "--sram", "1M")
            for plan in (free, roomy):
                self.assertEqual([plan[name] for name in FIGURES[:4]], [free["cycles"], 0, 170 * 50, 4 * 7000])

    def test_a_block_of_panels_stays_while_the_other_operand_streams(self):
        problem = (PRODUCT, "--size", 128, "--array", "16x16", "--space", "i,j")
        reads = [self.traffic(*problem, "--sram", size)[0] // 128 ** 2 for size in ("8K", "16K", "32K")]
        self.assertEqual(reads, [9, 5, 2])

    def test_the_smaller_operand_stays(self):
        for sizes in (("M=32", "N=512"), ("M=512", "N=32")):
            self.assertEqual(self.traffic(PRODUCT, "-D", sizes[0], "-D", sizes[1], "-D", "K=64", "--array", "8x8", "--space", "i,j",
                                          "--sram", "5K")[0], 544 * 64)

    def test_partial_sums_spill_only_if_they_must(self):
        problem = (PRODUCT, "-D", "M=1000", "-D", "N=16", "-D", "K=32", "--array", "8x8", "--space", "k,j")
        self.assertEqual(self.traffic(*problem, "--sram", "C=36K"), (32 * 1016, 64_000))
        self.assertEqual(self.traffic(*problem, "--sram", "C=8K"), (32 * 1016 + 3 * 64_000, 4 * 64_000))

    def test_a_sliding_window_is_read_once(self):
        self.assertEqual(self.traffic(self.write("blur.sys", BLUR), "--size", 40, "--outer", "i", "--space", "r", "--sram", "x=300")[0], 42 * 40)

    def test_an_image_that_fits_is_read_once_through_fused_indices(self):
        source = self.write("conv.sys", "index y, x in 0..109, r, s in 0..6, f in 0..63\ninput I[0..224, 0..224], W[f,r,s] : i8\n"
                                        "output O[f,y,x] : i32\nO[f,y,x] = sum[r,s](I[2*y+r, 2*x+s] * W[f,r,s])\n")
        self.assertEqual(self.traffic(source, "--array", "32x32", "--space", "y*x,f", "--sram", "1M"), (225 ** 2 + 64 * 49, 4 * 64 * 110 ** 2))

    def test_what_stages_share_stays_if_there_is_room(self):
        problem = (self.write("chain.sys", CHAIN), "--size", 24, "--array", "4x4")
        self.assertEqual(self.traffic(*problem, "--sram", "64K"), (2 * 24 * 24, 4 * 24 * 24))
        self.assertGreaterEqual(self.traffic(*problem, "--sram", "2K")[1], 8 * 24 * 24)

    def test_the_slower_of_memory_and_array_sets_the_pace(self):
        problem = (PRODUCT, "--size", 256, "--array", "16x16", "--space", "i,j", "--sram", "64K")
        for bandwidth in (1, 4, 64):
            plan = self.plan(*problem, "--bandwidth", bandwidth)
            bound = max((plan["dram_read_bytes"] + plan["dram_write_bytes"]) / bandwidth, plan["cycles"] - plan["stalls"])
            self.assertTrue(bound <= plan["cycles"] <= 1.1 * bound, (bandwidth, plan["cycles"], bound))

    def test_the_memory_moves_whole_words(self):
        # Each tile takes 4 bytes from each of the 1024 rows of B, and 4 whole rows of A. In 2 KB neither stays.
        for columns, words_a_row in ((64, 1), (63, 1 + 3 / 16)):
            plan = self.plan(PRODUCT, "-D", "M=16", "-D", f"N={columns}", "-D", "K=1024", "--array", "4x4", "--space", "i,j",
                             "--sram", "2K", "--bandwidth", 16)
            self.assertAlmostEqual(plan["cycles"] / (64 * (1024 * words_a_row + 4096 / 16)), 1, delta=0.02)

    def test_registers_count_every_delay(self):
        # A sum and its way out take 4 bytes each, and each operand 1.
        self.assertEqual(self.plan(PRODUCT, "--size", 4, "--space", "i,j")["storage_bytes"], {"registers": 160, "sram": 96})


class Runs(Memory):
    def test_every_kind_of_program_runs_in_the_least_sram_and_in_more(self):
        for problem in ((PRODUCT, "-D", "M=23", "-D", "N=9", "-D", "K=7", "--array", "2x2", "--space", "k,j"),
                        (EXAMPLES / "lu.sys", "--size", 32, "--array", "2x2", "--space", "i,k"),
                        (self.write("gram.sys", GRAM), "-D", "n=13", "-D", "m=10", "--array", "2x3", "--space", "i,j"),
                        (self.write("blur.sys", BLUR), "--size", 9, "--outer", "i", "--space", "r"),
                        (self.write("chain.sys", CHAIN), "--size", 6, "--array", "2x2", "--space", "i,j"),
                        (EXAMPLES / "fir.sys", "-D", "n=40", "-D", "m=4", "--space", "j")):
            with self.subTest(problem[0]):
                least = self.least(*problem)
                self.refuses(f"at least {least} bytes", "map", *problem, "--sram", least - 1)
                for size, bandwidth in ((least, 3), (2 * least, 16)):
                    self.assertLessEqual(self.check(*problem, "--sram", size, "--bandwidth", bandwidth)["storage_bytes"]["sram"], size)

    def test_the_least_sram_serves_sizes_at_run_time(self):
        for space in ("i,j", "k,j"):
            problem = (PRODUCT, "--size", 5, "--array", "4x4", "--space", space, "--max", "M=99", "--max", "N=99", "--max", "K=99")
            least = self.least(*problem)
            for size in (least, least + 40, 2 * least):
                self.assertLessEqual(self.plan(*problem, "--sram", size)["storage_bytes"]["sram"], size)

    def test_sizes_at_run_time_may_use_what_their_bounds_do_not(self):
        start = "param n, m\nindex i in 1..n, j, k in 1..m\ninput A[j,k] : i8\n"
        for what, equations in (
                ("an output", "output y[j] : i32 if j > n\nvar s : i32\ns[j,0] = 0; s[j,k] = s[j,k-1] + A[j,k]\ny[j] = s[j,m] if j > n"),
                ("an input", "input b[j] : i8\noutput y[j] : i32\ny[j] = sum[k](A[j,k] + (j > n ? b[k] : 0))"),
                ("a local", "output y[j] : i32\nvar s : i32\ns[j] = sum[k](A[k,j])\ny[j] = sum[k](A[j,k] * (k > n ? s[m+1-k] : 1))"),
                ("more of an input", "output y[j] : i32\nvar s : i32\ns = sum[j,k if k > j](A[j,k])\ny[j] = sum[k](A[j,k] * s)")):
            with self.subTest(what):
                self.check(self.write("open.sys", start + equations), *"-D n=1 -D m=3 --array 2 --max n=4 --max m=4 --sram 4K".split())

    def test_the_file_of_a_problem_smaller_than_its_buffers_opens(self):
        source = self.write("stride.sys", "param n\nindex i, j in 1..n\ninput x[3..3*n] : i32\noutput y[i,j] : i32\ny[i,j] = x[2*i+j] + j")
        for size in (48, 96):
            self.check(source, *"-D n=1 --array 3 --max n=7 --space j --bandwidth 3 --sram".split(), size)
        source = self.write("empty.sys", "param n, m\nindex j, k in 1..m\ninput A[j,k], b[1..m-n] : i8\noutput y[j] : i32\n"
                                         "y[j] = sum[k](A[j,k] + (k <= m-n ? b[k] : 0))")
        self.check(source, *"--size 2 --array 2 --max n=2 --max m=5 --sram 1K".split())

    def test_random_inputs_for_a_schedule_file_stay_inside_its_tables(self):
        for name in ("knapsack", "viterbi"):
            self.systole("compile", EXAMPLES / f"{name}.sys", "--size", 4, "-o", "schedule.json")
            printed = self.systole("sim", "schedule.json", "--random", 2).stdout
        self.assertEqual(printed, self.systole("sim", EXAMPLES / "viterbi.sys", "--size", 4, "--random", 2).stdout)

    def test_a_plan_that_evicts_too_early_or_holds_too_little_fails(self):
        self.systole("compile", PRODUCT, "--size", 12, "--array", "4x4", "--space", "i,j", "--sram", 400, "--emit", "schedule", "-o", "good.json")
        for change, complaint in ((lambda load: load.update(banks=1, late=load["early"]), r"feed reads [AB]\[\d+,\d+\], which isn't on the chip"),
                                  (lambda load: load.update(bank=[1, 1]), "larger than a bank"),
                                  (lambda load: load.update(ports=[7]), "aren't of its memory")):
            schedule = json.loads((self.folder / "good.json").read_text())
            change(next(one for one in schedule["arrays"][0]["program"]["port_buffers"] if one["banks"] > 1))
            self.refuses(complaint, "sim", self.write("bad.json", json.dumps(schedule)), "--random", 1)


class Choices(Memory):
    def rows(self, *words):
        return json.loads(self.systole("explore", *words, "--format", "json").stdout)["candidates"]

    def test_explore_ranks_by_traffic_or_storage_and_its_rows_are_what_map_gives(self):
        problem = (EXAMPLES / "fir.sys", "-D", "n=30", "-D", "m=6", "--array", 4)
        for bounds in ((), ("--sram", 400, "--bandwidth", 2)):
            for goal, cost in (("storage", lambda row: sum(row["storage_bytes"].values())),
                               ("traffic", lambda row: (row["dram_read_bytes"] + row["dram_write_bytes"], row["edge_bytes"]))):
                rows = self.rows(*problem, *bounds, "--optimize", goal)
                self.assertEqual(rows, sorted(rows, key=cost))
                self.assertEqual(self.plan(*problem, *bounds, "--optimize", goal)["arrays"][0]["schedule"], rows[0]["schedule"])
            for row in rows[::3]:
                plan = self.plan(*problem[:-2], *row["flags"])
                self.assertEqual({name: plan[name] for name in FIGURES}, {name: row[name] for name in FIGURES})

    def test_a_pipeline_leaves_the_best_array_first(self):
        problem = (PRODUCT, "--size", 4, "--pipeline")
        self.assertEqual((self.rows(*problem)[0]["pe_count"], len(self.plan(*problem)["arrays"][0]["pes"])), (16, 16))

    def test_the_front_has_the_arrays_that_no_other_beats(self):
        rows = self.rows(EXAMPLES / "fir.sys", "-D", "n=9", "-D", "m=4")
        costs = [(row["cycles"], row["pe_count"], row["edge_bytes"], sum(row["storage_bytes"].values())) for row in rows]
        beaten = [any(other != own and all(a <= b for a, b in zip(other, own)) for other in costs) for own in costs]
        self.assertEqual([not row["pareto"] for row in rows], beaten)
        self.assertIn(True, beaten)

    def test_bad_bounds_are_named(self):
        for words, complaint in ((("--sram", "lots"), "such as 4096"), (("--sram", "Z=4K"), "names 'Z', but the variables are A, B, C"),
                                 (("--sram", "A=1"), "of 'A' need at least"), (("--sram", "1K", "--sram", "2K"), "twice"),
                                 (("--bandwidth", 0), "--bandwidth takes")):
            self.refuses(complaint, "map", PRODUCT, "--size", 4, "--space", "i,j", *words)


if __name__ == "__main__":
    unittest.main()
