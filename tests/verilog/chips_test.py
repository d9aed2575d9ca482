"""Hardware for an FPGA: pipelined PEs, sizes at run time and external memory."""
import json
import re
import unittest

from program import EXAMPLES
from verilog_test import PRODUCT, HardwareTest

ALIGNER = EXAMPLES / "smith_waterman.sys"
FILTER = """param n, m
index i in 1..n, j in 1..m
input w[j], x[1..n+m-1] : i8
output y[i] : i32
y[i] = sum[j](w[j] * x[i+j-1])"""
SCALED = """param M, N, K
index i in 1..M, j in 1..N, k in 1..K
input A[i,k], B[k,j] : i8
input scale[j] : i16
output C[i,j] : i8
var acc : i32
acc[i,j] = sum[k](A[i,k] * B[k,j])
C[i,j] = sat_i8(acc[i,j] * scale[j] >> 16)"""
DOT = """param K
index i, j in 1..2, k in 1..K
input A[i,k], B[k,j] : i16
output C[i,j] : i32
C[i,j] = sum[k](A[i,k] * B[k,j])"""
# Runs problems of DOT back to back. In each, all of A is 3 and all of B is its number, or both are -32768.
MIXED_SIZES = """module bench;
  localparam [63:0] SIZES = 64'h{sizes}, LARGE = 64'h{large};
  reg clk = 0, rst = 1;
  always #5 clk = !clk;
  integer now = 0, started = 0, fed = 0, beat = 0;
  wire idle, done, overflow, bad_size, A_ready, C_valid;
  wire [63:0] C_data;
  wire [7:0] K = SIZES >> 56 - 8 * started, beats = SIZES >> 56 - 8 * fed, is_large = LARGE >> 56 - 8 * fed;
  wire [15:0] a = is_large ? -32768 : 3, b = is_large ? -32768 : fed;
  wire start = !rst && started < 8;
  top dut(.clk(clk), .rst(rst), .start(start), .idle(idle), .done(done), .overflow(overflow), .bad_size(bad_size), .K(K[6:0]),
          .A_data({{a, a}}), .A_valid(1'b1), .A_ready(A_ready), .B_data({{b, b}}), .B_valid(1'b1), .C_data(C_data), .C_valid(C_valid), .C_ready(1'b1));
  always @(posedge clk) begin
    rst <= 0;
    now <= now + 1;
    if (start && idle) started <= started + 1;
    if (!rst && A_ready) {{fed, beat}} <= beat + 1 == beats ? {{fed + 32'd1, 32'd0}} : {{fed, beat + 32'd1}};
    if (!rst && C_valid) $display("C %0d %0d", C_data[31:0], C_data[63:32]);
    if (!rst && done) $display("done %0d %0d %0d", now, overflow, bad_size);
    if (now == 500) $finish;
  end
endmodule"""
FEEDBACK = """param n
index i in 1..n
input x[i], g : i8
output y[i] : i8
s[0] = 0
s[i] = i8(s[i-1] * g + x[i])
y[i] = s[i]"""


class ChipTest(HardwareTest):
    def simulated(self, source, flags):
        self.systole("sim", source, *flags.split(), "--random", 1, "--stats", "stats.json")
        return json.loads((self.folder / "stats.json").read_text())

    def passes(self, source, flags):
        """The design's text, once its bench has passed with stalls and with problems back to back."""
        text = self.emit(source, flags + " --random 1")
        self.build()
        self.cycles("+stalls=30", "+problems=2")
        return text

    def exact(self, name):
        return self.write(f"{name}.sys", re.sub(r"\bf(32|64)\b", "i16", (EXAMPLES / f"{name}.sys").read_text()))


class Pipelines(ChipTest):
    def test_products(self):
        for flags in ("--space i,j", "--space k,j", "--topology hex", "--array 2x3 --space k,j",
                      "--topology hex --array 2x2", "--space i,j --latency mul=5,add=2"):
            with self.subTest(flags):
                self.check(PRODUCT, f"-D M=3 -D N=4 -D K=5 --pipeline {flags}")

    def test_other_examples(self):
        for source, flags in ((ALIGNER, "-D n=9 -D m=4 --space j"), (ALIGNER, "-D n=9 -D m=7 --array 3"),
                              (EXAMPLES / "rs_decode.sys", "-D n=7 -D t=1"), (EXAMPLES / "knapsack.sys", "--size 4"),
                              (self.exact("lu"), "--size 3 --no-check-overflow"), (self.exact("floyd_warshall"), "--size 3")):
            with self.subTest(f"{source} {flags}"):
                self.passes(source, flags + " --pipeline")
                self.cycles()

    def test_work_outside_a_loop_costs_no_rate(self):
        for source, flags in ((PRODUCT, "--size 4 -D K=100 --space i,j"), (ALIGNER, "-D n=100 -D m=4 --space j")):
            plain, staged = (self.simulated(source, flags + more) for more in ("", " --pipeline"))
            self.assertEqual(staged["steps"], plain["steps"])
            self.assertGreater(staged["drain"], plain["drain"])

    def test_a_slow_loop_is_named_or_avoided(self):
        flags = (PRODUCT, "--size", 8, "--latency", "add=4")
        self.assertRegex(self.systole("map", *flags, "--space", "i,j").stdout, r"loop through .* add=4, .* every 4 cycles")
        self.assertNotIn("limits the rate", self.systole("map", *flags, "--space", "k,j").stdout)
        self.refuses(r"schedule \(1,1,1\) is too quick .* 4 cycles", "map", *flags, "--schedule", "1,1,1")
        self.assertRegex(self.systole("map", self.write("loop.sys", FEEDBACK), "--size", 5, "--pipeline", "--array", 1).stdout,
                         r"mul=3")

    def test_summary_picture_and_verilog_have_the_same_stages(self):
        flags = "--size 3 --space i,j --latency mul=4"
        self.assertRegex(self.systole("map", PRODUCT, *flags.split()).stdout, r"Pipeline of 6 stages\n +1–4 +mul.*\n +5 +add")
        self.assertIn(">1–4<", self.systole("map", PRODUCT, *flags.split(), "--format", "svg").stdout)
        self.assertIn("pipelines of 6 stages", self.emit(PRODUCT, flags))
        trace = self.systole("sim", PRODUCT, *flags.split(), "--symbolic").stdout.split("─\n")
        self.assertRegex(trace[5], r"(?s)^ +4 .*stage 4: mul +C₁₁⁽²⁾.*stage 5: add +C₁₁⁽¹⁾\n")

    def test_problems_follow_each_other_with_no_gap(self):
        text = self.emit(PRODUCT, "--size 2 -D K=9 --space i,j --pipeline --random 1")
        self.assertIn("One can start every 9.", text)
        self.build()
        self.assertEqual(self.cycles("+problems=7"), self.cycles())

    def test_problems_of_other_sizes_follow_too_and_keep_their_own_alarms(self):
        sizes = (20, 31, 12, 2, 1, 25, 40, 0)
        self.emit(self.write("dot.sys", DOT), "--space i,j --pipeline --max K=100")
        self.write("top_tb.v", MIXED_SIZES.format(sizes=bytes(sizes).hex(), large=bytes((0, 1, 0, 0, 0, 0, 1, 0)).hex()))
        self.build()
        printed = self.call("vvp", "bench").stdout
        times, overflows, bad = zip(*((int(word) for word in line) for line in re.findall(r"done (\d+) (\d) (\d)", printed)))
        self.assertEqual((overflows, bad), ((0, 1, 0, 0, 0, 0, 1, 0), (0,) * 7 + (1,)))
        self.assertEqual([times[at] - times[at - 1] for at in (1, 2, 6)], [31, 12, 40])
        rows = re.findall(r"C (\d+) (\d+)", printed)
        for number in (0, 2, 3, 4, 5):
            self.assertEqual(rows[2 * number:2 * number + 2], [(str(3 * number * sizes[number]),) * 2] * 2)

    def test_problems_overlap_with_an_alarm_or_an_open_size(self):
        for source, flags, period in ((self.write("dot.sys", DOT), "-D K=3 --space i,j", "every 3"),
                                      (ALIGNER, "-D n=30 -D m=3 --max n=1000", "after max(n, "),
                                      (self.write("filter.sys", FILTER.replace("i8", "i16")), "-D n=20 -D m=4 --max n=99", "after max(n+3, ")):
            with self.subTest(flags):
                self.assertIn(f"can start {period}", self.passes(source, flags + " --pipeline"))
                self.cycles("+problems=4")
                self.lint()

    def test_work_on_a_starting_value_stays_off_the_loop(self):
        source = self.write("start.sys", "param n\nindex i in 1..n\ninput x[i], a, b : i16\noutput u[i] : i16\n"
                                         "u[0] = max(a, b)\nu[i] = i16(u[i-1] - x[i])")
        self.check(source, "--size 3 --project 0 --latency add=2,max=1")

    def test_bad_latencies(self):
        for latencies, message in (("times=3", "no operator.*mul"), ("mul=-1", "latency of mul"), ("mul", "NAME=VALUE"),
                                   ("mul=1,mul=2", "twice")):
            self.refuses(message, "map", PRODUCT, "--latency", latencies)


class OpenSizes(ChipTest):
    def one_design(self, source, flags, *problems):
        texts = {self.passes(source, f"{flags} {sizes}") for sizes in problems}
        self.assertEqual(len(texts), 1)
        self.lint()

    def test_a_streamed_size(self):
        self.one_design(PRODUCT, "-D M=2 -D N=3 --space i,j --max K=100", "-D K=1", "-D K=17")
        self.one_design(ALIGNER, "-D m=3 --max n=1000 --pipeline", "-D n=1", "-D n=40")

    def test_tiles_and_passes(self):
        for space in ("i,j", "k,j"):
            self.one_design(PRODUCT, f"--array 2x3 --space {space} --max M=9 --max N=9 --max K=9",
                            "--size 1", "-D M=5 -D N=9 -D K=4")
        self.one_design(ALIGNER, "--array 3 --max n=20 --max m=20", "-D n=1 -D m=7", "-D n=11 -D m=2")
        self.one_design(self.exact("floyd_warshall"), "--array 2 --max n=5", "--size 2", "--size 5")

    def test_time_follows_the_problem_and_not_the_bound(self):
        flags = "--size 6 --array 2x2 --space i,j"
        self.assertLess(self.simulated(PRODUCT, flags + " --max M=4096 --max N=4096 --max K=4096")["cycles"],
                        1.4 * self.simulated(PRODUCT, flags)["cycles"])

    def test_the_summary_has_the_bounds_and_the_stages(self):
        summary = json.loads(self.systole("map", PRODUCT, "--array", "2x2", "--space", "i,j", "--max", "K=2,M=8", "--latency", "mul=2",
                                          "--format", "json").stdout)
        self.assertEqual((summary["params"], summary["max"]), ({"M": 3, "N": 3, "K": 2}, {"M": 8, "K": 2}))
        pipeline = summary["arrays"][0]["pipeline"]
        self.assertEqual(pipeline["latencies"], {"mul": 2})
        self.assertEqual([(unit["first"], unit["last"]) for unit in pipeline["units"] if unit["operator"] == "mul"], [(1, 2)])

    def test_a_size_out_of_range(self):
        self.emit(PRODUCT, "--size 2 --space i,j --max K=5 --random 1")
        bench = (self.folder / "top_tb.v").read_text()
        for size in (0, 6):
            self.write("top_tb.v", bench.replace(".K(3'd2)", f".K(3'd{size})"))
            self.build()
            self.assertIn("a size was out of range", self.call("vvp", "bench", status=1).stdout)

    def test_endless_streams(self):
        source = self.write("filter.sys", FILTER)
        for flags in ("", "--pipeline"):
            self.one_design(source, f"-D m=4 --max n=inf {flags}", "-D n=1", "-D n=3", "-D n=150")
        self.one_design(EXAMPLES / "match.sys", "-D m=3 --max n=inf", "-D n=3", "-D n=90")
        for stride, flags in ((2, "--space j"), (3, "--pipeline")):
            source = self.write("decimate.sys", FILTER.replace("i+j-1", f"{stride}*(i-1)+j").replace("n+m-1", f"{stride}*(n-1)+m"))
            self.one_design(source, f"-D m=4 --max n=inf {flags}", "-D n=1", "-D n=20")

    def test_refusals(self):
        for words, message in (("--space i,j --max M=8", "'M' sets the number of PEs.*--array"), ("--max L=3", "no param.*M, N, K"),
                               ("--max K=1", "K is 2.*beyond"), ("--max K=many", "bound of K"),
                               ("--array 1x1 --max K=inf", "can't be endless.*tiles")):
            self.refuses(message, "compile", PRODUCT, "--size", 2, *words.split(), "--emit", "verilog", "-o", "rtl")

    def test_work_that_the_bounds_lack_is_not_left_out(self):
        source = self.write("tail.sys", "param n, m\nindex j, k in 1..m\ninput A[j,k] : i8\noutput y[j] : i32 if j > n\n"
                                        "y[j] = sum[k](A[j,k]) if j > n")
        flags = "-D n=1 -D m=3 --array 2 --max n=4 --max"
        self.refuses("y has nothing to compute at the bounds", "map", source, *flags.split(), "m=4")
        self.passes(source, f"{flags} m=5")

    def test_verify(self):
        printed = self.systole("verify", PRODUCT, "--size", 5, "--array", "2x2", "--max", "N=30", "--max", "K=30", "--pipeline",
                               "--trials", 1).stdout
        self.assertRegex(printed, r"simulator +agrees.*\nverilog +agrees")


class ExternalMemory(ChipTest):
    def test_mappings(self):
        for flags in ("--array 2x2 --space i,j --sram 300", "--array 3x2 --space k,j --sram 400 --bandwidth 16",
                      "--array 2x4 --space i,j --sram 1K --bandwidth 8 --pipeline", "--topology hex --array 2x2 --sram 4K"):
            with self.subTest(flags):
                self.passes(PRODUCT, f"-D M=7 -D N=9 -D K=11 {flags}")
                self.lint()

    def test_other_examples(self):
        for source, flags in ((self.write("filter.sys", FILTER), "-D n=70 -D m=4 --space j --sram 200"),
                              (self.exact("lu"), "--size 5 --array 2x2 --sram 2K --no-check-overflow"),
                              (EXAMPLES / "rs_decode.sys", "-D n=7 -D t=1 --sram 4K"), (EXAMPLES / "knapsack.sys", "--size 4 --sram 4K")):
            with self.subTest(f"{source} {flags}"):
                self.passes(source, flags)

    def test_one_engine_for_all_sizes(self):
        for space in ("i,j", "k,j"):
            flags = f"--array 2x2 --space {space} --sram 1K --max M=4096 --max N=4096 --max K=4096"
            self.assertEqual(len({self.passes(PRODUCT, f"{flags} {sizes}") for sizes in ("--size 1", "-D M=5 -D N=3 -D K=9")}), 1)

    def test_cycles_are_within_5_per_cent_of_the_simulators(self):
        """The problems are small, so the memory's latency at both ends of the run is taken off."""
        source = self.write("filter.sys", FILTER)
        for source, flags in (
                (PRODUCT, "-D M=24 -D N=12 -D K=32 --array 2x2 --space i,j --sram 2K --bandwidth 2"),  # The array sets the pace.
                (PRODUCT, "-D M=4 -D N=7 -D K=100 --array 2x3 --space i,j --sram 4K --bandwidth 8 --max K=4096"),  # Narrow rows do.
                (PRODUCT, "-D M=18 -D N=60 -D K=20 --array 3x3 --space i,j --sram 4K --bandwidth 4"),  # Beats straddle three lanes.
                (source, "-D n=300 -D m=16 --array 4 --space i --sram 300 --bandwidth 1"),  # A window slides.
                (source, "-D n=500 -D m=4 --array 2 --space j --sram 8K --bandwidth 4")):  # A load comes in parts.
            with self.subTest(flags):
                self.emit(source, flags + " --random 1")
                self.build()
                self.assertAlmostEqual((self.cycles() - 2 * 30) / self.simulated(source, flags)["cycles"], 1, delta=0.05)

    def test_slices_of_boxes_with_stalls(self):
        blur = self.write("blur.sys", "param n\nindex i, j in 1..n, r in 0..2\ninput x[1..n+2, j] : i8\noutput y[i,j] : i32\n"
                                      "y[i,j] = sum[r](x[i+r,j])")
        for source, flags, note in ((blur, "--size 9 --outer i --space r --sram x=90", "but for the overlap"),
                                    (self.write("filter.sys", FILTER), "-D n=45 -D m=9 --array 3 --space i --sram x=48", "but for the overlap"),
                                    (PRODUCT, "-D M=4 -D N=14 -D K=3 --array 2x3 --space i,j --sram 1K --bandwidth 4", "loaded once")):
            with self.subTest(flags):
                self.assertIn(note, self.systole("map", source, *flags.split()).stdout)
                self.passes(source, flags)
                self.lint()

    def test_the_bench_sees_a_broken_rule(self):
        text = self.emit(PRODUCT, "--size 6 --array 2x2 --sram 1K --random 1")
        for old, new, complaint in (("m_axi_arburst = 2'd1", "m_axi_arburst = 2'd0", "doesn't increment"),
                                    ("m_axi_awvalid && !m_axi_awready", "1'b0", "changed while it waited")):
            self.assertIn(old, text)
            self.write("top.v", text.replace(old, new))
            self.build()
            self.assertIn(complaint, self.call("vvp", "bench", "+stalls=50", status=1).stdout)


class NoWaste(ChipTest):
    def test_a_sum_is_as_wide_as_its_range(self):
        self.assertRegex(self.emit(PRODUCT, "--size 2 -D K=1024 --space i,j"), r"wire signed \[25:0\] C_sum =")

    def test_results_are_scaled_at_the_edge(self):
        source = self.write("scaled.sys", SCALED)
        self.emit(source, "--size 4 --space i,j")
        self.assertEqual(self.cells("prep -flatten -top top; opt -full")["$mul"], 16 + 4)
        for flags in ("--space i,j", "--space i,j --pipeline", "--space i,j --array 2x2 --pipeline"):
            with self.subTest(flags):
                self.check(source, f"--size 3 {flags}")

    def test_streams_run_forwards(self):
        self.assertNotIn("down to", self.check(self.write("filter.sys", FILTER), "-D n=9 -D m=4"))
        self.assertNotIn("down to", self.check(self.exact("fir"), "-D n=9 -D m=4"))

    def test_the_first_comment_gives_the_cycles_that_the_bench_checks(self):
        cycles = re.search(r"takes (\d+) cycles, if nothing stalls", self.emit(PRODUCT, "--size 3 --random 1"))[1]
        self.assertIn(f"now - began != {cycles}", (self.folder / "top_tb.v").read_text())


if __name__ == "__main__":
    unittest.main()
