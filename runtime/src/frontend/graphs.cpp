// Reading a graph's description, and running it.
#include "graphs.h"

#include <algorithm>
#include <utility>

#include "shared.h"

struct torchart_op_graph {
  torchart::Graph value;
};

using namespace torchart;
using c10::IValue;

namespace {

constexpr int kDeepestGraph = 64;

Stack fields_of(const IValue& description, int64_t count, const char* what) {
  Stack fields = items_in(description);
  require_equal(static_cast<int64_t>(fields.size()), count, what);
  return fields;
}

std::vector<GraphOperand> operands_of(const IValue& descriptions, size_t value_count) {
  std::vector<GraphOperand> operands;
  for (const IValue& description : items_in(descriptions)) {
    GraphOperand operand;
    if (description.isInt()) {
      operand.number = description.toInt();
      if (static_cast<size_t>(operand.number) >= value_count) fail("the graph has no such value");
    } else {
      const Stack fields = fields_of(description, 2, "an operand's length");
      const bool is_list = fields[0].toStringRef() == "list";
      operand.number = is_list ? GraphOperand::kList : GraphOperand::kConstant;
      if (is_list) operand.items = operands_of(fields[1], value_count);
      if (!is_list) operand.constant = fields[1];
    }
    operands.push_back(std::move(operand));
  }
  return operands;
}

void note_first_meetings(const std::vector<GraphOperand>& operands, std::vector<bool>& is_met,
                         std::vector<int64_t>& numbers) {
  for (const GraphOperand& operand : operands) {
    note_first_meetings(operand.items, is_met, numbers);
    if (operand.number < 0 || is_met[operand.number]) continue;
    is_met[operand.number] = true;
    numbers.push_back(operand.number);
  }
}

void fetch_all(const std::vector<GraphOperand>& operands, const Stack& values, Stack& fetched) {
  for (const GraphOperand& operand : operands) {
    if (operand.number != GraphOperand::kList) {
      fetched.push_back(operand.number >= 0 ? values[operand.number] : operand.constant);
      continue;
    }
    Stack items;
    fetch_all(operand.items, values, items);
    fetched.emplace_back(c10::ivalue::Tuple::create(std::move(items)));
  }
}

void store_all(const std::vector<GraphOperand>& places, Stack& results, Stack& values) {
  // An operator with no result is written with none, or with None.
  if (results.empty() && places.size() == 1 && places[0].number == GraphOperand::kConstant) return;
  require_equal(static_cast<int64_t>(results.size()), static_cast<int64_t>(places.size()),
                "the number of results");
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i].number >= 0) values[places[i].number] = std::move(results[i]);
    if (places[i].number != GraphOperand::kList) continue;
    Stack items = items_in(results[i]);
    store_all(places[i].items, items, values);
  }
}

// Export drops a `contiguous()` that did nothing on its device, where another may lay a result out
// otherwise. So a view is taken of a copy if it has to be, and this sees to it that nothing can
// tell.
class CopiedViews {
 public:
  void note(const IValue& source, const IValue& view) {
    const at::Tensor &from = source.toTensor(), &to = view.toTensor();
    if (from.has_storage() && !to.is_alias_of(from)) pairs_.emplace_back(weak(from), weak(to));
  }

  void before_writing(const IValue& written, const Stack& values) const {
    for (const auto& pair : pairs_) {
      const bool is_first = lies_in(written, pair.first);
      if (!is_first && !lies_in(written, pair.second)) continue;
      const Memory& other = is_first ? pair.second : pair.first;
      const auto is_stale = [&](const IValue& value) { return lies_in(value, other); };
      if (std::none_of(values.begin(), values.end(), is_stale)) continue;
      fail(
          "the model writes through a view that this device cannot take, as it lays a result out "
          "otherwise. Call run_decompositions() on the program before saving it.");
    }
  }

 private:
  using Memory = c10::weak_intrusive_ptr<c10::StorageImpl>;

  static Memory weak(const at::Tensor& held) {
    auto* storage = held.storage().unsafeGetStorageImpl();
    return Memory(c10::intrusive_ptr<c10::StorageImpl>::unsafe_reclaim_from_nonowning(storage));
  }

  static bool lies_in(const IValue& value, const Memory& memory) {
    return value.isTensor() && value.toTensor().has_storage() &&
           value.toTensor().storage().unsafeGetStorageImpl() == memory._unsafe_get_target();
  }

  std::vector<std::pair<Memory, Memory>> pairs_;
};

}  // namespace

Stack torchart::items_in(const IValue& sequence) {
  if (sequence.isList()) return sequence.toListRef().vec();
  if (!sequence.isTuple()) fail("a list was wanted, and not " + sequence.tagKind());
  const auto tuple = sequence.toTuple();
  Stack items(tuple->elements().begin(), tuple->elements().end());
  return items;
}

Graph::Graph(const IValue& description, int depth) {
  if (depth > kDeepestGraph) fail("the graph's bodies are nested too deeply");
  const Stack fields = fields_of(description, 5, "a graph's length");
  input_count_ = fields[0].toInt();
  value_count_ = fields[1].toInt();
  if (value_count_ < input_count_) fail("the graph has more inputs than values");
  for (const IValue& each : items_in(fields[2])) {
    const Stack parts = fields_of(each, 6, "a node's length");
    GraphNode node;
    node.target = parts[0].toStringRef();
    for (const IValue& name : items_in(parts[1])) node.names.push_back(name.toStringRef());
    node.arguments = operands_of(parts[2], value_count_);
    if (node.names.size() != node.arguments.size()) fail("each argument needs one name");
    node.results = operands_of(parts[3], value_count_);
    for (const IValue& body : items_in(parts[4])) {
      node.bodies.emplace_back(new Graph(body, depth + 1));
    }
    node.device = parts[5].toStringRef();
    node.is_view = node.target == "aten::view" || node.target == "aten::_unsafe_view";
    if (node.is_view) {
      node.target = "aten::reshape";
      std::replace(node.names.begin(), node.names.end(), std::string("size"), std::string("shape"));
    }
    node.step = control_step(node);
    if (!node.step) node.step = arithmetic_step(node);
    if (!node.step) node.step = operator_step(node, fields[4]);
    nodes_.push_back(std::move(node));
  }
  outputs_ = operands_of(fields[3], value_count_);
  plan_releases();
}

// Going backwards, a value is first met where it is last used.
void Graph::plan_releases() {
  std::vector<bool> is_met(value_count_);
  std::vector<int64_t> kept;
  note_first_meetings(outputs_, is_met, kept);
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    note_first_meetings(node->results, is_met, node->unused_results);
    note_first_meetings(node->arguments, is_met, node->last_uses);
  }
}

Stack Graph::run(Stack inputs) const {
  require_equal(static_cast<int64_t>(inputs.size()), static_cast<int64_t>(input_count_),
                "the number of inputs");
  Stack values = std::move(inputs), stack;
  values.resize(value_count_);
  CopiedViews copied;
  for (const GraphNode& node : nodes_) {
    fetch_all(node.arguments, values, stack);
    for (const int64_t number : node.last_uses) values[number] = IValue();
    if (node.writes_first && !stack.empty()) copied.before_writing(stack[0], values);
    const IValue viewed = node.is_view && !stack.empty() ? stack[0] : IValue();
    try {
      node.step(stack);
    } catch (const c10::Error& error) {
      fail("in " + node.target + ": " + error.what_without_backtrace());
    }
    if (viewed.isTensor()) copied.note(viewed, stack[0]);
    store_all(node.results, stack, values);
    stack.clear();
    for (const int64_t number : node.unused_results) values[number] = IValue();
  }
  fetch_all(outputs_, values, stack);
  return stack;
}

int torchart_graph_new(op_graph* result, ivalue description) {
  return guarded(__func__, [&] { give(result, Graph(value_of(description, "description"))); });
}

int torchart_graph_run(ivalue* result, op_graph self, const tensor* state, int state_count,
                       const ivalue* inputs, int count) {
  return guarded(__func__, [&] {
    const auto tensors = tensors_of(state, state_count, "state");
    Stack all(tensors.begin(), tensors.end());
    for (const IValue& input : ivalues_of(inputs, count, "inputs")) all.push_back(input);
    give(result, c10::ivalue::Tuple::create(value_of(self, "self").run(std::move(all))));
  });
}

int torchart_graph_run_tensors(op_graph self, const tensor* inputs, int input_count,
                               tensor* results, int count) {
  return guarded(__func__, [&] {
    const auto given = tensors_of(inputs, input_count, "inputs");
    std::vector<at::Tensor> tensors;
    for (const IValue& output : value_of(self, "self").run(Stack(given.begin(), given.end()))) {
      tensors.push_back(output.isNone() ? at::Tensor() : output.toTensor());
    }
    require_equal(count, static_cast<int64_t>(tensors.size()), "count");
    give_all(results, tensors);
  });
}

int torchart_graph_free(op_graph self) {
  return guarded(__func__, [&] { delete self; });
}
