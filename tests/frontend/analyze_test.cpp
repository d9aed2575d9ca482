#include <gtest/gtest.h>

#include "frontend/frontend.h"
#include "ir/print.h"

namespace systole {
namespace {

const Source textbook{"textbook.sys", "c_ij(0)=0\nc_ij(k)=c_ij(k-1)+a_ik·b_kj\n"};

TEST(Analyze, SpellsOutWhatTheTextbookLeavesOut) {
  EXPECT_EQ(to_string(analyze(textbook)),
            "param Ni, Nj, Nk if Ni >= 1, Nj >= 1, Nk >= 1\n"
            "index i in 1..Ni\nindex j in 1..Nj\nindex k in 1..Nk\n"
            "var c : f64\ninput a[1..Ni, 1..Nk] : f64\ninput b[1..Nk, 1..Nj] : f64\noutput c[1..Ni, 1..Nj] : f64\n"
            "c[i,j,0] = 0\nc[i,j,k] = c[i,j,k-1] + a[i,k] * b[k,j]\nc[i,j] = c[i,j,Nk]\n");
}

TEST(Analyze, OrdersTheInterfaceByFirstAppearance) {
  const System system =
      analyze({"order.sys", "y[i] = b[i] + a\nindex i in 1..n\ninput a, b[i]\nparam m, n\noutput y[i]"});
  EXPECT_EQ(system.params[0].name, "n");
  EXPECT_EQ(system.variables[system.inputs()[0]].name, "b");
}

TEST(Analyze, FindsAnOrderWithinItsBudgetAtLargeConstantSizes) {
  EXPECT_NO_THROW(analyze({"butterfly.sys",
                           "index i in 0..65535, s in 1..16, h in 0..32767; input x[i]; output y[i]\n"
                           "a[0,i] = x[i]; y[i] = a[16,i]\n"
                           "a[s,h] = a[s-1,2*h] + a[s-1,2*h+1]\n"
                           "a[s,h+32768] = a[s-1,2*h] - a[s-1,2*h+1]"}));
}

TEST(Analyze, MakesAnOutputOfAnyVariable) {
  const System system = with_output(analyze(textbook), 0, {2, 3, 4});
  EXPECT_EQ(system.variables[0].role, Variable::Role::Output);
  EXPECT_EQ(system.variables[0].shape({2, 3, 4}), (Shape{2, 3, 5}));
}

}  // namespace
}  // namespace systole
