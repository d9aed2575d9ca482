#include "ir/transform/passes.h"

#include <gmock/gmock.h>

#include "api/program.h"
#include "api/random_inputs.h"
#include "api/sizes.h"
#include "backend/interpreter/interpreter.h"
#include "ir/print.h"
#include "ir/transform/accumulators.h"
#include "ir/transform/reductions.h"
#include "ir/transform/simplify.h"
#include "ir/traverse.h"
#include "ir/verify.h"

namespace systole {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

System program(const std::string& equations) {
  return analyze({"test.sys", "param n\nindex i, j, k in 1..n\ninput x[i] : i32\noutput y[i] : i32\n" + equations});
}

/// The equations without their domains, once they have passed the verifier.
std::vector<std::string> equations_of(const System& system) {
  verify(system);
  std::vector<std::string> lines;
  for (Equation equation : system.equations) {
    equation.domain = {};
    lines.push_back(to_string(system, equation));
  }
  return lines;
}

void expect_same_results(const System& before, const System& after) {
  const Sizes sizes = deduce_sizes(before, {.preferred = {4, 3, 5}});
  const Tensors inputs = with_random_inputs(before, sizes, {}, 1);
  const Tensors results = interpret(after, sizes, inputs);
  for (const auto& [name, expected] : interpret(before, sizes, inputs))
    for (int64_t at = 0; at < expected.size(); ++at)
      ASSERT_EQ(to_string(results.at(name).get(at)), to_string(expected.get(at))) << name << " at " << at;
}

TEST(Passes, KeepEveryProgramValidAndItsResults) {
  int programs = 0;
  for (const char* folder : {"examples", "tests/applications"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".sys") continue;
      ++programs;
      const System system = analyze(read_source(file.path()));
      for (const Pipeline passes : pipeline_prefixes()) {
        for (const bool keep_elements : {false, true}) {
          SCOPED_TRACE(file.path().string() + " after " + std::string(passes.back().name));
          const System rewritten = run_passes(passes, system, {.keep_elements = keep_elements, .strict_fp = true});
          ASSERT_NO_THROW(verify(rewritten));
          expect_same_results(system, rewritten);
        }
      }
    }
  }
  EXPECT_GT(programs, 30);
}

TEST(DropUnused, KeepsOnlyWhatAnOutputNeeds) {
  const System system = program("a[i] = x[i] + 1\nb[i] = a[i] * 2\ny[i] = i > n ? b[i] : x[i]\ny[i] = 0 if i > n\n");
  EXPECT_THAT(equations_of(drop_unused(system)), ElementsAre("y[i] = i > n ? 0 : x[i]"));
}

TEST(SeparateOutputs, CopiesOnlyAnOutputThatHasMoreElementsThanItsBox) {
  EXPECT_THAT(equations_of(separate_outputs(program("y[i] = x[i]\n"))), ElementsAre("y[i] = x[i]"));
  const System system = separate_outputs(program("y[0] = 0\ny[i] = y[i-1] + x[i]\n"));
  EXPECT_THAT(equations_of(system), ElementsAre("y[0] = 0", "y[i] = y[i-1] + x[i]", "y[subscript1] = y[subscript1]"));
  EXPECT_EQ(system.variables[system.equations[1].variable].role, Variable::Role::Local);
  EXPECT_EQ(system.variables[system.equations[2].variable].role, Variable::Role::Output);
}

TEST(SkipCopies, ReadsAPassedValueWhereItStarted) {
  const System system = program("a[i,0] = x[i]\na[i,j] = a[i,j-1]\ny[i] = a[i,i] * a[1,n]\n");
  EXPECT_THAT(equations_of(skip_copies(system)), ElementsAre("a[i,0] = x[i]", "y[i] = a[i,0] * a[1,0]"));
  EXPECT_THAT(equations_of(run_passes(simplification_pipeline(), system)), ElementsAre("y[i] = x[i] * x[1]"));
  EXPECT_EQ(run_passes(simplification_pipeline(), system, {.keep_elements = true}).equations.size(), 3);
}

TEST(Inline, TakesWhatIsReadOnce) {
  EXPECT_THAT(equations_of(inline_equations(program("a[i+1] = x[i] * 2\nb[i] = a[i+1] - i\ny[i] = b[n+1-i]\n"))),
              ElementsAre("y[i] = x[n-i+1] * 2 - (n-i+1)"));
}

TEST(Inline, ComputesASecondTimeOnlyWhatIsCheap) {
  EXPECT_THAT(equations_of(inline_equations(program("a[i] = x[i] * 2\ny[i] = a[i] + a[1]\n"))),
              ElementsAre("y[i] = x[i] * 2 + x[1] * 2"));
  EXPECT_THAT(equations_of(inline_equations(program("a[i] = x[i] / x[1]\ny[i] = a[i] + a[1]\n"))),
              ::testing::Contains("a[i] = x[i] / x[1]"));
}

TEST(Inline, LeavesWhatWouldBeComputedMoreOftenOrInARecurrence) {
  for (const char* reader : {"y[i] = sum[j](a[j] - i)\n", "y[0] = 0\ny[i] = y[i-1] + a[i]\n"})
    EXPECT_THAT(equations_of(inline_equations(program(std::string("a[i] = x[i] * 2\n") + reader))),
                ::testing::Contains("a[i] = x[i] * 2"))
        << reader;
}

TEST(HoistReductions, KeepsOnlyTheIndicesThatAReductionUses) {
  const System system = hoist_reductions(program("y[i] = x[i] - max[j](x[j])\n"));
  EXPECT_THAT(equations_of(system), ElementsAre("y[i] = x[i] - y's reduction", "y's reduction = max[j](x[j])"));
}

TEST(LowerReductions, GivesARecurrenceInEitherDirection) {
  const System system = program("y[i] = sum[j if j <= i](x[j])\n");
  EXPECT_THAT(equations_of(lower_reductions(system).system),
              ElementsAre("y_sum[i,j] = 0", "y_sum[i,j] = y_sum[i,j-1] + x[j]", "y[i] = y_sum[i,i]"));
  const System reversed = lower_reductions(system, {system.equations[0].value->span.begin}).system;
  EXPECT_THAT(equations_of(reversed),
              ElementsAre("y_sum[i,j] = 0", "y_sum[i,j] = y_sum[i,j+1] + x[j]", "y[i] = y_sum[i,1]"));
  expect_same_results(system, reversed);
}

TEST(LowerReductions, NestsOnlyWhatMayBeRegrouped) {
  const LoweredSystem exact = lower_reductions(program("y[i] = max[j,k](x[j] - x[k])\n"));
  EXPECT_EQ(exact.accumulators.size(), 2);
  const LoweredSystem rounded = lower_reductions(
      analyze({"test.sys", "param n\nindex j, k in 1..n\ninput a[j,k]\noutput y\ny = sum[j,k](a[j,k])\n"}));
  verify(rounded.system);
  ASSERT_EQ(rounded.accumulators.size(), 1);
  EXPECT_TRUE(rounded.accumulators.begin()->second.keeps_order);
  EXPECT_TRUE(rounded.accumulators.begin()->second.is_sequential);
}

TEST(Verify, NamesEachKindOfFault) {
  const auto expect_fault = [](const char* words, const std::function<void(std::vector<Equation>&)>& damage) {
    System system = program("a[i] = x[i]\ny[i] = a[i]\n");
    damage(system.equations);
    EXPECT_THAT([&] { verify(system); }, ThrowsMessage<Bug>(HasSubstr(words)));
  };
  expect_fault("defines an element of 'a' twice", [](auto& all) { all.push_back(all[0]); });
  expect_fault("reads an element of 'a' that doesn't", [](auto& all) { all.erase(all.begin()); });
  expect_fault("the output 'y' lacks", [](auto& all) { all.pop_back(); });
  expect_fault("isn't in scope", [](auto& all) { all[1].value = substitute(all[1].value, {{0, Affine::index(1)}}); });
  expect_fault("wrong type", [](auto& all) { all[0].value = make_constant(Scalar::zero(Type::F32)); });
  expect_fault("wrong number of subscripts", [](auto& all) { all[0].subscripts.clear(); });
}

}  // namespace
}  // namespace systole
