#include "backend/native/generate.h"

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "backend/native/range_test.h"
#include "backend/native/scan.h"
#include "ir/analysis/budget.h"
#include "ir/transform/held_types.h"
#include "runtime/limits.h"
#include "runtime/native/cache.h"

namespace systole::native {
namespace {

/// Gives an output's elements that its guard leaves out their zeros.
class ZeroKernel final : public Kernel {
 public:
  explicit ZeroKernel(VariableId output) : output_(output) {}

  std::vector<std::string> explain() const override { return {}; }

  void emit(Emitter& emitter) const override {
    const Variable& output = emitter.system().variables[output_];
    const std::vector<IndexId> indices = first_indices(output.rank);
    Guard missing = !output.guard;
    for (const IndexId index : indices) missing = missing && output.box[index].contains(Affine::index(index));

    vectorize_loops_of(emitter.function());
    Value* zero = lowering::constant(emitter.context(), Scalar::zero(output.type));
    scan(emitter, to_set(space_of(emitter.system(), variable_tuple(output_), output.rank), indices, missing),
         [&](const isl::id&, const Values& element) {
           lowering::store(emitter.builder(), output.type, zero, emitter.address(output_, element));
         });
  }

 private:
  VariableId output_;
};

/// Where everything is in the workspace, in bytes: first the homes, then the scratch memory, which each kernel takes
/// over from the last. Every sum and product saturates.
class WorkspaceMap {
 public:
  WorkspaceMap(Emitter& emitter, const std::vector<std::unique_ptr<Kernel>>& kernels, Value* threads)
      : emitter_(emitter), builder_(emitter.builder()) {
    Value* homes_end = emitter.number(0);
    for (const auto& [variable, home] : llvm::enumerate(emitter.plan().homes)) {
      if (home.array >= 0 || home.kept.is_never()) continue;
      homes[static_cast<VariableId>(variable)] = homes_end;
      homes_end = sum(homes_end, bytes(bytes_of(emitter.system().variables[variable].type), home.layout.extents()));
    }
    total = homes_end;
    for (const std::unique_ptr<Kernel>& kernel : kernels) {
      Value* end = homes_end;
      scratch.emplace_back();
      for (const Scratch& buffer : kernel->scratch()) {
        Value* step = bytes(buffer.element_bytes, buffer.extents, buffer.spare_bytes);
        scratch.back().emplace_back(end, step);
        end = sum(end, buffer.per_thread ? product(step, threads) : step);
      }
      total = emitter.max(total, end);
    }
  }

  std::map<VariableId, Value*> homes;
  /// For each kernel and buffer, its start and the step from one worker's to the next.
  std::vector<std::vector<std::pair<Value*, Value*>>> scratch;
  Value* total;

 private:
  Value* sum(Value* a, Value* b) { return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::sadd_sat, a, b); }

  Value* product(Value* a, Value* b) {
    return builder_.CreateIntrinsic(llvm::Intrinsic::smul_fix_sat, {a->getType()}, {a, b, builder_.getInt32(0)});
  }

  /// In whole cache lines.
  Value* bytes(int64_t element_bytes, const std::vector<Piecewise>& extents, int64_t spare = 0) {
    Value* bytes = emitter_.number(element_bytes);
    for (const Piecewise& extent : extents) {
      bytes = product(bytes, emitter_.max(emitter_.size(extent), emitter_.number(0)));
    }
    return builder_.CreateAnd(sum(bytes, emitter_.number(spare + cache_line - 1)), emitter_.number(-cache_line));
  }

  Emitter& emitter_;
  lowering::Builder& builder_;
};

class Generator {
 public:
  Generator(CodeModule& code, Plan plan, const Target& target, bool strict_fp)
      : module_(code.module()),
        builder_(code.context()),
        arithmetic_{builder_, target, strict_fp},
        plan_(std::move(plan)) {}

  void start_with_test(const std::vector<RangeStep>& steps, size_t tier) {
    kernels_.push_back(make_range_test(steps, tier));
    names_.emplace_back("ranges");
  }

  void start_with_input_test(const std::vector<Type>& types) {
    kernels_.push_back(make_input_test(types));
    names_.emplace_back("inputs");
  }

  std::vector<Explanation::Group> choose_kernels(Checking checking) {
    std::vector<Explanation::Group> explanations;
    for (const Group& group : plan_.groups) {
      Choice choice = choose_shape({plan_, group, arithmetic_.target, arithmetic_.strict_fp}, checking);
      used_[kernels_.size()] = variables_used(plan_.system, group);
      kernels_.push_back(std::move(choice.kernel));
      names_.push_back(fmt::format("{}.{}", choice.explanation.shape, choice.explanation.variables.front()));
      explanations.push_back(std::move(choice.explanation));
    }
    for (const VariableId output : plan_.system.outputs()) {
      if (plan_.system.variables[output].guard.is_always()) continue;
      used_[kernels_.size()] = {output};
      kernels_.push_back(std::make_unique<ZeroKernel>(output));
      names_.push_back("zeros." + plan_.system.variables[output].name);
    }
    return explanations;
  }

  void write_workspace_function(size_t tier) {
    llvm::Function* function = start_entry(workspace_name(tier), number_, {pointer_, number_});
    Emitter emitter(arithmetic_, plan_, {.params = load_params(function->getArg(0))});
    builder_.CreateRet(WorkspaceMap(emitter, kernels_, function->getArg(1)).total);
  }

  void write_compute_function(size_t tier) {
    llvm::Function* function =
        start_entry(compute_name(tier), builder_.getVoidTy(), {pointer_, number_, pointer_, pointer_, pointer_});
    Emitter::Frame frame{function->getArg(0), function->getArg(1), load_params(function->getArg(2))};
    Emitter emitter(arithmetic_, plan_, frame);
    const WorkspaceMap map(emitter, kernels_, frame.threads);
    Value* workspace = function->getArg(4);
    const Values homes = home_addresses(function->getArg(3), workspace, map);

    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      frame.homes = used_.contains(kernel) ? Values(homes.size()) : homes;
      for (const VariableId variable : used_[kernel]) frame.homes[variable] = homes[variable];
      frame.scratch.clear();
      frame.scratch_steps.clear();
      for (const auto& [start, step] : map.scratch[kernel]) {
        frame.scratch.push_back(builder_.CreatePtrAdd(workspace, start));
        frame.scratch_steps.push_back(step);
      }
      if (kernel > 0) emitter.poll();
      call_kernel(arithmetic_, plan_, frame, names_[kernel], *kernels_[kernel]);
    }
    builder_.CreateRetVoid();
  }

 private:
  llvm::Function* start_entry(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters) {
    llvm::Function* function = start_function(arithmetic_, module_, name, result, parameters);
    function->setLinkage(llvm::Function::ExternalLinkage);
    return function;
  }

  Value* load_at(llvm::Type* type, Value* array, size_t position, const std::string& name) {
    return builder_.CreateLoad(type, builder_.CreateConstGEP1_64(type, array, position), name);
  }

  Values load_params(Value* sizes) {
    Values params;
    for (const Param& param : plan_.system.params) params.push_back(load_at(number_, sizes, params.size(), param.name));
    return params;
  }

  Values home_addresses(Value* arrays, Value* workspace, const WorkspaceMap& map) {
    const std::vector<Variable>& variables = plan_.system.variables;
    Values homes(variables.size());
    for (const auto& [position, id] : llvm::enumerate(arrays_of(plan_.system))) {
      homes[id] = load_at(pointer_, arrays, position, variables[id].name);
    }
    for (const VariableId id : plan_.system.with_role(Variable::Role::Table)) {
      homes[id] = lowering::constant_array(module_, "table." + variables[id].name, *variables[id].values);
    }
    for (const auto& [id, offset] : map.homes) homes[id] = builder_.CreatePtrAdd(workspace, offset, variables[id].name);
    for (size_t id = 0; id < variables.size(); ++id) {
      if (plan_.homes[id].array >= 0) homes[id] = homes[plan_.homes[id].array];
    }
    return homes;
  }

  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  llvm::Type* number_ = builder_.getInt64Ty();
  llvm::Type* pointer_ = builder_.getPtrTy();
  lowering::Arithmetic arithmetic_;
  Plan plan_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::vector<std::string> names_;
  /// By kernel, the variables whose addresses it takes. One with no entry takes them all.
  std::map<size_t, std::set<VariableId>> used_;
};

}  // namespace

std::string workspace_name(size_t tier) { return fmt::format("systole.workspace.{}", tier); }
std::string compute_name(size_t tier) { return fmt::format("systole.compute.{}", tier); }

Explanation generate(CodeModule& code, const IntegerTier& tier, size_t number, const CodeOptions& options) {
  const auto& [target, strict_fp, checking, unchecked_inputs] = options;
  // Room for each step of a group to reach its own bound and take its other way, and more for a long program.
  const unsigned long operations = limits::native_operations * (5 + tier.system.equations.size() / 20);
  return finish_within(operations, "generating native code", [&] {
    Generator generator(code,
                        make_plan(unchecked_inputs.empty() ? tier.system : with_held_inputs(tier.system),
                                  {.keep_elements = checking == Checking::Element, .strict_fp = strict_fp}),
                        target, strict_fp);
    if (number == 0 && std::ranges::any_of(unchecked_inputs, has_spare_bits))
      generator.start_with_input_test(unchecked_inputs);
    if (!tier.test.empty()) generator.start_with_test(tier.test, number);
    Explanation explanation{
        fmt::format("{}, {} vector registers of {} bits", target.cpu, target.vector_registers, 8 * target.vector_bytes),
        generator.choose_kernels(checking)};
    generator.write_workspace_function(number);
    generator.write_compute_function(number);
    return explanation;
  });
}

std::string describe_tiers(const std::vector<IntegerTier>& tiers) {
  std::vector<std::string> ways;
  for (const IntegerTier& tier : tiers) {
    const char* how = tier.kind == IntegerTier::Kind::Wide      ? "checked in types that are wide enough"
                      : tier.kind == IntegerTier::Kind::Watched ? "checked as they are computed"
                      : tier.test.empty()                       ? "unchecked"
                                                                : "unchecked if the sizes and inputs rule overflow out";
    ways.push_back(tier.narrow_bits == 0 ? how : fmt::format("in {} bits and {}", tier.narrow_bits, how));
  }
  return ways == std::vector<std::string>{"unchecked"} ? "" : fmt::to_string(fmt::join(ways, "; else "));
}

std::vector<VariableId> arrays_of(const System& system) {
  std::vector<VariableId> arrays = system.inputs();
  std::ranges::copy(system.outputs(), std::back_inserter(arrays));
  return arrays;
}

}  // namespace systole::native
