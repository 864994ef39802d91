// Finding the dispatcher's operators by name, whichever library has registered them, and calling
// them.
#include <algorithm>

#include "graphs.h"
#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

std::vector<std::string> all_targets() {
  std::vector<std::string> targets;
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& each : dispatcher.getAllOpNames()) {
    if (!dispatcher.findSchema(each)) continue;
    targets.push_back(each.name + (each.overload_name.empty() ? "" : "." + each.overload_name));
  }
  std::sort(targets.begin(), targets.end());
  return targets;
}

// Python's rules for a call, which a graph has no need of.
void require_well_formed(const GraphNode& node, bool wraps_numbers) {
  const c10::FunctionSchema& schema = operator_named(node.target).schema();
  std::vector<bool> is_given(schema.arguments().size());
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    const size_t position = position_of(node, i, schema);
    const c10::Argument& declared = schema.arguments()[position];
    if (node.names[i].empty() && declared.kwarg_only()) fail(declared.name() + " is a keyword");
    if (is_given[position]) fail(declared.name() + " is given twice");
    is_given[position] = true;
    const IValue& value = node.arguments[i].constant;
    const bool stands_for_tensor = value.isTensor() || (wraps_numbers && value.isScalar());
    if (declared.type()->kind() == c10::TypeKind::TensorType && !stands_for_tensor) {
      fail(declared.name() + " has to be a tensor");
    }
  }
}

// A number stands for a tensor only if no overload takes it as it is.
Step first_that_fits(const std::vector<std::string>& targets, const GraphNode& call) {
  std::string reasons;
  for (const bool wraps_numbers : {false, true}) {
    reasons.clear();
    for (const std::string& target : targets) {
      const c10::FunctionSchema& schema = operator_named(target).schema();
      try {
        GraphNode node = call;
        node.target = target;
        require_well_formed(node, wraps_numbers);
        return operator_step(node, IValue());
      } catch (const std::runtime_error& error) {
        reasons += c10::str("\n", schema, "\n  ", error.what());
      }
    }
  }
  fail("the arguments do not fit" + reasons);
}

void add_argument(GraphNode& call, const std::string& name, const IValue& value) {
  call.names.push_back(name);
  call.arguments.emplace_back();
  call.arguments.back().constant = value;
}

}  // namespace

int torchart_operator_names(char** result) {
  return guarded(__func__, [&] { give_string(result, c10::Join(" ", all_targets())); });
}

int torchart_operator_schema(char** result, const char* target) {
  return guarded(__func__, [&] {
    give_string(result, c10::str(operator_named(require(target, "target")).schema()));
  });
}

int torchart_operator_call(ivalue* result, const char* const* targets, int target_count,
                           const ivalue* inputs, int count, ivalue keywords) {
  return guarded(__func__, [&] {
    std::vector<std::string> overloads(
        checked_length(static_cast<const void*>(targets), target_count, "targets"));
    if (overloads.empty()) fail("targets is empty");
    for (size_t i = 0; i < overloads.size(); ++i) overloads[i] = require(targets[i], "a target");
    GraphNode call;
    for (const IValue& input : ivalues_of(inputs, count, "inputs")) add_argument(call, "", input);
    if (keywords != nullptr) {
      const IValue& named = holding(keywords, &IValue::isGenericDict, "a dict");
      for (const auto& each : named.toGenericDict()) {
        add_argument(call, each.key().toStringRef(), each.value());
      }
    }
    Stack results;
    first_that_fits(overloads, call)(results);
    give(result, c10::ivalue::Tuple::create(std::move(results)));
  });
}
