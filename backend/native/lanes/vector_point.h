// Reads and writes of arrays for consecutive values of one index at a time.
#pragma once

#include "backend/native/lanes/boxes.h"

namespace systole::native {

/// By VariableId. A kernel's own arrays are numbered after the system's variables.
using Layouts = std::map<VariableId, Layout>;

Layouts home_layouts(const Plan& plan, const Group& group);

/// How many elements the address moves when the index grows by one, if that is the same at all sizes.
std::optional<int64_t> stride_along(const Layout& layout, const std::vector<Affine>& subscripts, IndexId index);

/// Whether lanes with this stride are loaded together, and not one by one.
bool is_short(std::optional<int64_t> stride);

/// All that a piece of generated code works with.
struct Context {
  Emitter& emitter;
  const Layouts& layouts;
  Values bases;  ///< Where each of the arrays starts.

  /// With each of the system's variables in its home.
  static Context at_homes(Emitter& emitter, const Layouts& layouts);
};

/// The lowest corner of a box, and the points after it along one index, a lane each.
class VectorPoint : public Point {
 public:
  /// The mask selects the lanes that exist, of which the first is one.
  VectorPoint(const Context& context, const Box& box, IndexId lane_index, int lanes, Value* mask = nullptr);

  /// The same point with only the lanes where the guard holds.
  VectorPoint where(const Guard& guard) const;
  Value* mask() const { return mask_; }

  /// Supplies the values of placeholders.
  std::function<Value*(const Expr&)> held;

  Value* evaluate(const Expr& expr, bool adds_on_multipliers = false);
  void store(VariableId variable, Type type, const std::vector<Affine>& subscripts, Value* value);
  /// If the expression reads consecutive elements, starts to fetch them. They need not exist.
  void prefetch(const Expr& expr) const;

  Value* read(const Expr& read, Value* mask) override;

 private:
  /// The address of one lane's element.
  Value* address(VariableId variable, Type type, const std::vector<Affine>& subscripts, int lane = 0) const;
  Value* addresses(VariableId variable, Type type, const std::vector<Affine>& subscripts, Point point) const;
  Value* read_strided(const Expr& read, int stride, Value* mask);

  const Context& context_;
  IndexId lane_index_;
  int lanes_;
  Value* first_lane_;
  Value* existing_;  ///< The mask that the point was made with.
  Value* mask_;
};

/// Covers the interval with vectors. The body gets the first value of each and the mask of the lanes inside.
void for_each_vector(Emitter& emitter, const RunTimeInterval& interval, int lanes,
                     const std::function<void(Number first, Value* mask)>& body);

/// The lanes from `first` that are in the interval, of which the first is.
Value* lanes_within(Emitter& emitter, const RunTimeInterval& interval, Number first, int lanes);

/// Lanes in a kernel's own memory, where those of a complex value are its real parts and then its imaginary ones.
Value* load_lanes(Emitter& emitter, Type type, Value* address, int lanes);
void store_lanes(Emitter& emitter, Type type, Value* value, Value* address);

}  // namespace systole::native
