#include "backend/native/lanes/vector_point.h"

#include "backend/native/lanes/placeholder.h"

namespace systole::native {
namespace {

/// Up to this many elements apart, lanes are picked out of one longer load.
constexpr int64_t longest_short_stride = 4;

/// Up to this many lanes that lie apart are loaded or stored one by one, which beats working out a vector of addresses.
constexpr int most_lanes_taken_apart = 8;

Value* reversed(lowering::Builder& builder, Value* value) {
  const int lanes = lowering::lanes_of(value);
  std::vector<int> picks(lanes);
  for (int lane = 0; lane < lanes; ++lane) picks[lane] = lanes - 1 - lane;
  return lowering::shuffle(builder, value, value, picks);
}

Value* imaginary_parts(Emitter& emitter, Type type, Value* address, int lanes) {
  return lowering::element_address(emitter.builder(), part_of(type), address, emitter.number(lanes));
}

/// Whether the processor would branch for each lane of a load or store under a mask.
bool lacks_masks(const Emitter& emitter, Type type, Value* mask) {
  return mask && lowering::lanes_of(mask) > 1 && bytes_of(type) < 4 && !emitter.arithmetic().target.has_lane_masks;
}

/// Copies the elements that the mask selects, in a loop over its bits.
void copy_lanes(Emitter& emitter, Type type, Value* from, Value* to, Value* mask) {
  lowering::Builder& builder = emitter.builder();
  Value* bits = builder.CreateBitCast(mask, builder.getIntNTy(lowering::lanes_of(mask)));
  Value* count = builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits);
  emitter.loop(emitter.number(0), builder.CreateZExtOrTrunc(count, builder.getInt64Ty()), emitter.number(1), {bits},
               [&](Value*, const Values& left) {
                 Value* lowest = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left[0], builder.getTrue());
                 Value* lane = builder.CreateZExtOrTrunc(lowest, builder.getInt64Ty());
                 Value* element = builder.CreateLoad(lowering::memory_type(emitter.context(), type),
                                                     lowering::element_address(builder, type, from, lane));
                 builder.CreateStore(element, lowering::element_address(builder, type, to, lane));
                 Value* less = builder.CreateSub(left[0], llvm::ConstantInt::get(bits->getType(), 1));
                 return Values{builder.CreateAnd(left[0], less)};
               });
}

/// A vector that has a lane to read, and lies within one page, can be read whole. The lanes left out get zero.
Value* load_without_masks(Emitter& emitter, Type type, Value* address, int lanes, Value* mask) {
  constexpr int64_t page_bytes = 4096;
  lowering::Builder& builder = emitter.builder();
  const Number start(emitter, builder.CreatePtrToInt(address, builder.getInt64Ty()));
  Value* is_in_one_page = start.modulo(page_bytes).is_below(page_bytes + 1 - int64_t{lanes} * bytes_of(type));
  Value* zero = lowering::constant(emitter.context(), Scalar::zero(type), lanes);
  llvm::AllocaInst* result = emitter.local(zero->getType());
  const auto whole = [&] {
    Value* loaded = lowering::load(builder, type, address, lanes);
    // To a sanitizer, the lanes left out are no part of it.
    builder.GetInsertBlock()->front().setNoSanitizeMetadata();
    builder.CreateStore(builder.CreateSelect(mask, loaded, zero), result);
  };
  const auto by_lanes = [&] {
    llvm::AllocaInst* copy = emitter.local(llvm::ArrayType::get(lowering::memory_type(emitter.context(), type), lanes));
    lowering::store(builder, type, zero, copy);
    copy_lanes(emitter, type, address, copy, mask);
    builder.CreateStore(lowering::load(builder, type, copy, lanes), result);
  };
  emitter.when(builder.CreateAnd(is_in_one_page, lowering::any_lane(builder, mask)), whole, by_lanes);
  return builder.CreateLoad(zero->getType(), result);
}

}  // namespace

Layouts home_layouts(const Plan& plan, const Group& group) {
  Layouts layouts;
  for (const VariableId variable : variables_used(plan.system, group)) layouts[variable] = plan.homes[variable].layout;
  return layouts;
}

std::optional<int64_t> stride_along(const Layout& layout, const std::vector<Affine>& subscripts, IndexId index) {
  int64_t stride = 0;
  for (const Axis& axis : layout.axes) {
    if (stride != 0) {
      if (!axis.extent.is_constant()) return std::nullopt;
      stride *= axis.extent.pieces.front().second.constant;
    }
    Affine subscript = subscripts[axis.subscript];
    if (axis.leans_on && subscripts[*axis.leans_on].uses(index)) {
      if (!axis.slope.is_constant()) return std::nullopt;
      subscript = subscript - axis.slope.pieces.front().second.constant * subscripts[*axis.leans_on];
    }
    if (!subscript.uses(index)) continue;
    const int64_t coefficient = subscript.coefficient(index);
    if (axis.wraps || (subscript - coefficient * Affine::index(index)).uses(index)) return std::nullopt;
    stride += coefficient;
    if (std::abs(stride) > INT16_MAX) return std::nullopt;
  }
  return stride;
}

bool is_short(std::optional<int64_t> stride) { return stride && std::abs(*stride) <= longest_short_stride; }

Context Context::at_homes(Emitter& emitter, const Layouts& layouts) {
  Context context{emitter, layouts, {}};
  for (size_t variable = 0; variable < emitter.plan().homes.size(); ++variable) {
    context.bases.push_back(emitter.base(static_cast<VariableId>(variable)));
  }
  return context;
}

VectorPoint::VectorPoint(const Context& context, const Box& box, IndexId lane_index, int lanes, Value* mask)
    : Point(context.emitter, box.corner()),
      context_(context),
      lane_index_(lane_index),
      lanes_(lanes),
      first_lane_(indices.at(lane_index)),
      existing_(mask),
      mask_(mask) {
  if (lanes == 1) return;
  lowering::Builder& builder = emitter().builder();
  indices[lane_index] = builder.CreateNSWAdd(lowering::broadcast(builder, first_lane_, lanes),
                                             lowering::lane_numbers(emitter().context(), lanes));
}

VectorPoint VectorPoint::where(const Guard& guard) const {
  VectorPoint point = *this;
  if (guard.is_always()) return point;
  lowering::Builder& builder = emitter().builder();
  point.mask_ = lowering::broadcast(builder, lowering::both(builder, mask_, point.lower(guard)), lanes_);
  return point;
}

Value* VectorPoint::evaluate(const Expr& expr, bool adds_on_multipliers) {
  lowering::Arithmetic arithmetic = emitter().arithmetic();
  arithmetic.adds_on_multipliers = adds_on_multipliers;
  return lowering::lower(arithmetic, emitter().system(), expr, *this, {.lanes = lanes_}, mask_);
}

Value* VectorPoint::addresses(VariableId variable, Type type, const std::vector<Affine>& subscripts,
                              Point point) const {
  Value* offset = emitter().offset(context_.layouts.at(variable), point.lower(subscripts));
  return lowering::element_address(emitter().builder(), type, context_.bases[variable], offset);
}

Value* VectorPoint::address(VariableId variable, Type type, const std::vector<Affine>& subscripts, int lane) const {
  Point one(emitter(), indices);
  one.indices[lane_index_] =
      lane == 0 ? first_lane_ : emitter().builder().CreateNSWAdd(first_lane_, emitter().number(lane));
  return addresses(variable, type, subscripts, one);
}

void VectorPoint::prefetch(const Expr& expr) const {
  if (expr.kind != Expr::Kind::Read || stride_along(context_.layouts.at(expr.variable), expr.affine, lane_index_) != 1)
    return;
  emitter().prefetch(address(expr.variable, expr.type, expr.affine));
}

Value* VectorPoint::read(const Expr& read, Value* mask) {
  if (Placeholder::of(read)) return held(read);
  lowering::Builder& builder = emitter().builder();
  const std::optional<int64_t> stride = stride_along(context_.layouts.at(read.variable), read.affine, lane_index_);
  const auto scatters = [&](const auto& index) {
    const auto has_it = [&](const Affine& subscript) { return subscript.uses(index.first); };
    return index.first != lane_index_ && lowering::lanes_of(index.second) > 1 &&
           std::ranges::any_of(read.affine, has_it);
  };
  if ((!is_short(stride) || std::ranges::any_of(indices, scatters)) && lanes_ > 1) {
    if (!mask && lanes_ <= most_lanes_taken_apart && std::ranges::none_of(indices, scatters)) {
      Value* value = llvm::PoisonValue::get(lowering::register_type(emitter().context(), read.type, lanes_));
      for (int lane = 0; lane < lanes_; ++lane) {
        Value* element = lowering::load(builder, read.type, address(read.variable, read.type, read.affine, lane));
        value = lowering::insert_lane(builder, value, element, emitter().number(lane));
      }
      return value;
    }
    Value* places = addresses(read.variable, read.type, read.affine, Point(emitter(), indices));
    return lowering::load(builder, read.type, places, lanes_, mask);
  }
  if (stride == 0 && mask == existing_) mask = nullptr;
  if (lanes_ > 1 && stride != 0 && stride != 1) return read_strided(read, static_cast<int>(*stride), mask);
  Value* first = address(read.variable, read.type, read.affine);
  if (stride == 1 && lacks_masks(emitter(), read.type, mask))
    return load_without_masks(emitter(), read.type, first, lanes_, mask);
  return lowering::load(builder, read.type, first, stride == 1 ? lanes_ : 1, mask);
}

Value* VectorPoint::read_strided(const Expr& read, int stride, Value* mask) {
  lowering::Builder& builder = emitter().builder();
  const int span = (lanes_ - 1) * std::abs(stride) + 1;
  const int first = stride < 0 ? span - 1 : 0;
  std::vector<int> places(lanes_);
  std::vector<int> lane_at(span, lanes_);
  for (int lane = 0; lane < lanes_; ++lane) {
    places[lane] = first + lane * stride;
    lane_at[places[lane]] = lane;
  }
  if (mask) mask = lowering::shuffle(builder, mask, llvm::Constant::getNullValue(mask->getType()), lane_at);
  Value* lowest = lowering::element_address(builder, read.type, address(read.variable, read.type, read.affine),
                                            emitter().number(-first));
  Value* loaded = lowering::load(builder, read.type, lowest, span, mask);
  return lowering::shuffle(builder, loaded, loaded, places);
}

void VectorPoint::store(VariableId variable, Type type, const std::vector<Affine>& subscripts, Value* value) {
  lowering::Builder& builder = emitter().builder();
  const std::optional<int64_t> stride = stride_along(context_.layouts.at(variable), subscripts, lane_index_);
  if (stride == 1 && lacks_masks(emitter(), type, mask_)) {
    Value* first = address(variable, type, subscripts);
    emitter().when(
        builder.CreateAndReduce(mask_),
        [&] { lowering::store(builder, type, lowering::broadcast(builder, value, lanes_), first); },
        [&] { lowering::store(builder, type, value, first, mask_); });
  } else if (lanes_ == 1 || stride == 1) {
    lowering::store(builder, type, value, address(variable, type, subscripts), mask_);
  } else if (stride == -1) {
    Value* lowest =
        lowering::element_address(builder, type, address(variable, type, subscripts), emitter().number(1 - lanes_));
    lowering::store(builder, type, reversed(builder, value), lowest, mask_ ? reversed(builder, mask_) : nullptr);
  } else if (!mask_ && lanes_ <= most_lanes_taken_apart) {
    for (int lane = 0; lane < lanes_; ++lane) {
      lowering::store(builder, type, lowering::extract_lane(builder, value, emitter().number(lane)),
                      address(variable, type, subscripts, lane));
    }
  } else {
    Value* places = addresses(variable, type, subscripts, Point(emitter(), indices));
    lowering::store(builder, type, value, lowering::broadcast(builder, places, lanes_), mask_);
  }
}

Value* lanes_within(Emitter& emitter, const RunTimeInterval& interval, Number first, int lanes) {
  return lanes == 1 ? nullptr : lowering::first_lanes(emitter.builder(), interval.end().minus(first), lanes);
}

void for_each_vector(Emitter& emitter, const RunTimeInterval& interval, int lanes,
                     const std::function<void(Number, Value*)>& body) {
  const Number rest = interval.first.plus(interval.size().over(lanes).times(lanes));
  for_each(emitter, {interval.first, rest.minus(1)}, lanes, [&](Number first) { body(first, nullptr); });
  if (lanes == 1) return;
  emitter.when(rest.is_below(interval.end()), [&] { body(rest, lanes_within(emitter, interval, rest, lanes)); });
}

Value* load_lanes(Emitter& emitter, Type type, Value* address, int lanes) {
  lowering::Builder& builder = emitter.builder();
  if (!is_complex(type)) return lowering::load(builder, type, address, lanes);
  Value* real = lowering::load(builder, part_of(type), address, lanes);
  Value* imaginary = lowering::load(builder, part_of(type), imaginary_parts(emitter, type, address, lanes), lanes);
  return lowering::make_complex(builder, real, imaginary);
}

void store_lanes(Emitter& emitter, Type type, Value* value, Value* address) {
  lowering::Builder& builder = emitter.builder();
  if (!is_complex(type)) {
    lowering::store(builder, type, value, address);
    return;
  }
  lowering::store(builder, part_of(type), lowering::real_part(builder, value), address);
  lowering::store(builder, part_of(type), lowering::imaginary_part(builder, value),
                  imaginary_parts(emitter, type, address, lowering::lanes_of(value)));
}

}  // namespace systole::native
