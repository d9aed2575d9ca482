#include "runtime/type.h"

#include <gtest/gtest.h>

namespace systole {
namespace {

TEST(Scalar, WrapsBySignedness) {
  EXPECT_EQ(Scalar::wrapped(Type::I16, 0x8000).integer, -32768);
  EXPECT_EQ(Scalar::wrapped(Type::U16, 0x18000).integer, 32768);
}

TEST(Scalar, KnowsTheEndsOfItsType) {
  EXPECT_EQ(to_string(Scalar::highest(Type::U64)), "18446744073709551615");
  EXPECT_EQ(to_string(Scalar::lowest(Type::I8)), "-128");
  EXPECT_EQ(to_string(Scalar::lowest(Type::F32)), "-inf");
}

TEST(Scalar, PrintsTheShortestForm) {
  EXPECT_EQ(to_string(Scalar::rounded(Type::F64, 19)), "19");
  EXPECT_EQ(to_string(Scalar::rounded(Type::F32, 0.1)), "0.1");
  EXPECT_EQ(to_string(Scalar::rounded(Type::C128, {1, -2})), "1-2j");
}

}  // namespace
}  // namespace systole
