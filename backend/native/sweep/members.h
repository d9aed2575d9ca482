// Equations that pass once over a matrix, in one space of rows and columns, and the order in which a row takes them.
#pragma once

#include "backend/native/lanes/vector_point.h"

namespace systole::native::sweep {

struct Member {
  enum class Kind {
    Row,          ///< One value for each row: `mean[i] = total[i] / n`.
    Element,      ///< One for each element: `z[i,j] = x[i,j] - mean[i]`.
    AlongRow,     ///< A reduction of each row.
    AlongColumn,  ///< A reduction of each column. No other member reads it.
    Total,        ///< A reduction of all elements. No other member reads it.
  };

  Kind kind;
  /// In the sweep's coordinates. Of a reduction, `value` is the term.
  Equation equation;
  ExprPtr reduction;  ///< As it was written, or null.
  Guard terms;        ///< Where `value` is evaluated.
  Guard kept;         ///< Which of the elements are stored.
  /// The reads that get another element at every point, and the next one in memory at the next column.
  std::vector<ExprPtr> swept;
  int pass = 0;  ///< A row's passes run one after another. A Row runs before the others of its pass.
};

struct Sweep {
  std::vector<IndexId> rows;   ///< The outermost first. A sum over a vector has none.
  std::vector<IndexId> inner;  ///< A row is a line of columns for each value of these, as in a sum over an image.
  IndexId column = 0;
  bool shares_rows = false;  ///< Whether the outer indices of the rows read the same elements again, as in a product.
  std::map<IndexId, std::string> names;
  std::vector<Member> members;  ///< Each after those that it reads.

  std::vector<IndexId> coordinates() const;
  int passes() const;
  /// Whether the shape has anything to add: a reduction along the lanes, or one that shares its pass over memory.
  bool pays() const;
};

std::variant<Sweep, Refusal> sweep_of(const Plan& plan, const Group& group, bool strict_fp);

/// For one reduction whose terms lie along memory, however often its points read each element.
std::optional<Sweep> dot_products_of(const Plan& plan, const Group& group, bool strict_fp);

}  // namespace systole::native::sweep
