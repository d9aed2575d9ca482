#include <gmock/gmock.h>

#include "api/emit.h"
#include "api/networks.h"
#include "api/run.h"
#include "api/simulate.h"
#include "api/verify.h"

namespace systole {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;
using ::testing::ThrowsMessage;
using Numbers = std::vector<int64_t>;

Tensor bytes(const Numbers& numbers) {
  Tensor tensor(Type::I8, {std::ssize(numbers)});
  for (int64_t at = 0; at < tensor.size(); ++at) tensor.set(at, Scalar::wrapped(Type::I8, numbers[at]));
  return tensor;
}

Numbers numbers_in(const Tensor& tensor) {
  Numbers numbers;
  for (int64_t at = 0; at < tensor.size(); ++at) numbers.push_back(tensor.get(at).integer);
  return numbers;
}

class Library : public ::testing::Test {
 protected:
  const Source source{"filter.sys",
                      "param n, m; index i in 1..n, j in 1..m; input w[j], x[1..n+m-1] : i8; output y[i] : i8\n"
                      "var p : i8; p[i,j] = w[j] * x[i+j-1]; y[i] = sum[j](p[i,j])\n"};
  const Program filter{source};
  const Tensors data{{"w", bytes({1, 2})}, {"x", bytes({1, 2, 3, 4})}};
  const Problem problem = make_problem(filter, data);
  const Numbers filtered{5, 8, 11};
};

TEST_F(Library, RunsOneCompilationAtManySizes) {
  const NativeProgram code = compile(filter);
  EXPECT_EQ(problem.sizes(), (Sizes{3, 2}));
  EXPECT_EQ(numbers_in(run(code, problem).outputs.at("y")), filtered);
  const Problem other = make_problem(filter, {{"w", bytes({1, 1, 1})}, {"x", bytes({1, 2, 3, 4})}});
  EXPECT_EQ(numbers_in(run(code, other).outputs.at("y")), (Numbers{6, 9}));
}

TEST_F(Library, KeepsALocal) {
  EXPECT_EQ(numbers_in(interpret(make_problem(filter, data, {.kept = {"p"}})).at("p")), (Numbers{1, 4, 2, 6, 3, 8}));
}

TEST_F(Library, WrapsIntegersOnlyOnRequest) {
  const Tensors large{{"w", bytes({2})}, {"x", bytes({100})}};
  EXPECT_THROW(interpret(make_problem(filter, large)), RunStopped);
  EXPECT_EQ(numbers_in(interpret(make_problem(Program(source, {.wraps = true}), large)).at("y")), Numbers{-56});
}

TEST_F(Library, KeepsRandomSubscriptsInsideTheirTable) {
  const Program lookup({"lookup",
                        "param n; index i in 1..n; input T[0..299], x[i] : i32; output y[i] : i32\n"
                        "y[i] = T[2 * x[i] + i]"});
  const Problem random = make_problem(lookup, {}, {.sizes = {.rest = 200}, .seed = 1});
  EXPECT_THAT(numbers_in(random.inputs().at("x")), Each(AllOf(Ge(0), Le(49))));
}

TEST_F(Library, KeepsRandomSubscriptsInsideTheirVariable) {
  const auto drawn = [](const std::string& equations) {
    const Program program({"pick",
                           "param n; index i in 1..n, c,k in 0..9; input x[i], y : i32\n"
                           "output r : i32; r = f[n,9]; f[0,c] = y\n" +
                               equations});
    const Problem problem = make_problem(program, {}, {.sizes = {.rest = 200}, .seed = 1});
    EXPECT_NO_THROW(interpret(problem));
    return numbers_in(problem.inputs().at("x"));
  };
  const auto spans = [](int first, int last) {
    return AllOf(Each(AllOf(Ge(first), Le(last))), Contains(first), Contains(last));
  };
  EXPECT_THAT(drawn("f[i,c] = f[i-1, x[i] - 3] + c"), spans(3, 12));
  EXPECT_THAT(drawn("f[i,c] = x[i] > c ? 0 : f[i-1, c - x[i]] + 1"), spans(0, 9));
  EXPECT_THAT(drawn("f[i,c] = f[i-1, argmax[k](k * x[i])] + c"), Contains(Le(-50)));
}

TEST_F(Library, MapsAndSimulates) {
  const Design design = map_design(problem, {.mapping = {.space = {"j"}}});
  const Simulation result = simulate(problem, design, {.network = static_network("ring:4"), .trace = TraceOptions{}});
  EXPECT_EQ(numbers_in(result.outputs.at("y")), filtered);
  EXPECT_EQ(result.figures.pe_count, 2);
  EXPECT_GT(result.network_hops, 0);
  EXPECT_THAT(result.trace, HasSubstr("cycle"));
  EXPECT_EQ(explore(problem).front().figures.steps, map_design(problem).arrays.front().figures.steps);
}

TEST_F(Library, Verifies) {
  const Verification verification(problem);
  EXPECT_EQ(verification.check_native().kind, Verdict::Kind::Agrees);
  EXPECT_EQ(verification.check_simulator(map_design(problem)).kind, Verdict::Kind::Agrees);

  Source other = source;
  other.text.replace(other.text.find('*'), 1, "+");
  const Verdict verdict = verification.check_simulator(map_design(make_problem(Program(other), data)));
  EXPECT_EQ(verdict.kind, Verdict::Kind::Differs);
  EXPECT_EQ(verdict.detail, "on set 1: y[1] is 6, where the interpreter has 5");
}

TEST_F(Library, Emits) {
  EXPECT_THAT(emit_function(filter, {.name = "my-filter"}, NativeFormat::Header).content, HasSubstr("my_filter("));
  EXPECT_TRUE(emit_hardware(problem, {}, "fir", true).contains("fir_tb.v"));
  EXPECT_THAT(emit_picture(problem, {}, {.format = PictureOptions::Format::Text}),
              HasSubstr("filter.sys at n = 3, m = 2"));
}

TEST_F(Library, NamesMistakesWithoutFlags) {
  const auto says = [](const char* words) {
    return ThrowsMessage<Error>(AllOf(HasSubstr(words), Not(HasSubstr("--"))));
  };
  EXPECT_THAT([&] { make_problem(filter); }, says("nothing fixes the sizes n, m"));
  EXPECT_THAT([&] { make_problem(filter, {{"v", bytes({1})}}); }, says("there is no input named 'v'"));
  EXPECT_THAT([&] { make_problem(filter, {{"w", Tensor(Type::F32, {2})}}); }, says("its data is f32"));
  EXPECT_THAT([&] { Problem(filter, {3, 2}).inputs(); }, says("no data for the inputs 'w', 'x'"));
  EXPECT_THAT([&] { map_design(problem, {.mapping = {.space = {"q"}}}); }, says("'q'"));
}

}  // namespace
}  // namespace systole
