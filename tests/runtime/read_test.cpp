#include <fcntl.h>
#include <unistd.h>

#include "tests/runtime/data_fixture.h"

namespace systole {
namespace {

using Literal = DataFixture;
using Sequence = DataFixture;

TEST_F(Literal, HoldsEveryValueOfItsTypeAndNoOther) {
  using Case = std::tuple<Type, std::string, std::string>;
  for (const auto& [type, text, value] : std::vector<Case>{
           {Type::Bool, "TRUE", "1"},
           {Type::I8, "-128", "-128"},
           {Type::I8, "1.2e1", "12"},
           {Type::Gf256, "0xFF", "255"},
           {Type::I64, "-9223372036854775808", "-9223372036854775808"},
           {Type::I64, "9.007199254740993e15", "9007199254740993"},
           {Type::U64, "18446744073709551615", "18446744073709551615"},
           {Type::F32, "1.00000005960464477539062500001", "1.0000001"},  // Rounding through f64 would give 1.
           {Type::F32, "1e-60", "0"},
           {Type::F64, "-0", "-0"},
           {Type::F64, "-Infinity", "-inf"},
           {Type::F64, "2+0j", "2"},
           {Type::C64, "(1e+2-2.5e-1j)", "100-0.25j"},
           {Type::C128, "1 + 2i", "1+2j"},
           {Type::C128, "-3j", "0-3j"},
       })
    EXPECT_EQ(read(text, {"v", type, 0}), ": " + value);
  for (const auto& [type, text] : std::vector<std::pair<Type, std::string>>{
           {Type::Bool, "2"},
           {Type::I8, "128"},
           {Type::I8, "1.5"},
           {Type::U8, "-1"},
           {Type::I32, "nan"},
           {Type::I64, "9223372036854775808"},
           {Type::U64, "18446744073709551616"},
           {Type::F32, "1e39"},
           {Type::F64, "1e400"},
           {Type::F64, "1+2j"},
       })
    EXPECT_TRUE(rejects(text, {"v", type, 0}, text + " doesn't fit in v,"));
}

TEST_F(Literal, ReadsListsAndStrings) {
  EXPECT_EQ(read(" [ [1, 2], [3, 4,], ] ", matrix), "2x2: 1 2 3 4");
  EXPECT_EQ(read("[[1],[2]]", vector), "2: 1 2");
  EXPECT_EQ(read("[[[1,2]],[[3,4]]]", {"v", Type::I8, 3}), "2x1x2: 1 2 3 4");
  EXPECT_EQ(read(R"("a\n\xff\"é")", bytes), "6: 97 10 255 34 195 169");
}

TEST_F(Literal, PointsAtItsMistake) {
  EXPECT_TRUE(rejects("[[1,2],[3]]", matrix, ":1:8: error: item 2 of this list differs"));
  EXPECT_TRUE(rejects("[[1,2],[3,4]", matrix, "expected ',' or ']'"));
  EXPECT_TRUE(rejects("[1,,2]", vector, ":1:4: error: expected a number"));
  EXPECT_TRUE(rejects("[1 2; 3 4]", matrix, "'1 2; 3 4' isn't a number"));
  EXPECT_TRUE(rejects("[1 2]", vector, "'1 2' isn't a number"));
  EXPECT_TRUE(rejects("[1]]", vector, "expected the end"));
  EXPECT_TRUE(rejects("[1,2]", matrix, "'A' is a matrix, but the data is a vector"));
  EXPECT_TRUE(rejects(std::string(100'000, '['), matrix, "nested"));
  EXPECT_TRUE(rejects("\"ab", bytes, "closing"));
  EXPECT_TRUE(rejects("\"ab\\", bytes, "escapes"));
  EXPECT_TRUE(rejects("\"ab\"", vector, "isn't one"));
  EXPECT_TRUE(rejects("kitten", bytes, "--in 's=\"kitten\"'"));
  EXPECT_TRUE(rejects("1,2", vector, "--in 'x=[1,2]'"));
}

TEST_F(Sequence, ReadsTheResiduesOfOneFastaRecord) {
  EXPECT_EQ(read(save("s.FA", "\xEF\xBB\xBF>one\r\n;remark\r\nAC \r\n\r\nG*\r\n"), bytes), "4: 65 67 71 42");
  EXPECT_EQ(read(save("s.txt", ">one\nAC\n"), bytes), "2: 65 67");
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(read(save("s.fa", ">masked\nAc\n"), bytes), "2: 65 99");
  EXPECT_EQ(warnings.size(), 1);
}

TEST_F(Sequence, RefusesWhatIsNotOneSequence) {
  EXPECT_TRUE(rejects(save("s.fa", ">one\nAC\n>two\nGT\n"), bytes, "s.fa:3:1: error: a second FASTA record"));
  EXPECT_TRUE(rejects(save("s.fa", ">one\nA1C\n"), bytes, "s.fa:2:2: error"));
  EXPECT_TRUE(rejects(save("s.fa", ">one\n"), bytes, "no sequence"));
  EXPECT_TRUE(rejects(save("s.fa", ">one\nAC\n"), vector, "'x' isn't one"));
  EXPECT_TRUE(rejects(save("reads", "@one\nAC\n+\nII\n"), bytes, "FASTQ"));
  EXPECT_TRUE(rejects(save("s.fa.gz", "\x1F\x8B\x08"), bytes, "compressed"));
  EXPECT_TRUE(rejects(folder, bytes, "is a directory"));
}

TEST_F(Sequence, TakesAnyOtherFileAsItsExactBytes) {
  EXPECT_EQ(read(save("s.txt", "1,2\r\n"), bytes), "5: 49 44 50 13 10");
  EXPECT_EQ(read(save("s.bin", "\x1F\x8B\x08"), {"s", Type::I8, 1}), "3: 31 -117 8");
  EXPECT_EQ(read(save("s.csv", "1,2\r\n"), bytes), "2: 1 2");
}

TEST_F(Sequence, ReadsStandardInputOnce) {
  const auto read_twice = [&] {
    ::dup2(::open(save("input", ">a\nC").c_str(), O_RDONLY), STDIN_FILENO);
    std::_Exit(read("-", bytes) == "4: 62 97 10 67" && warnings.size() == 1 && rejects("-", bytes, "already") ? 0 : 1);
  };
  EXPECT_EXIT(read_twice(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace systole
