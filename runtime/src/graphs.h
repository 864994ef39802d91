// Graphs of operators, such as torch.export makes. docs/reference/c-interface.md has their
// description.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "marshalling.h"

namespace torchart {

// Replaces the arguments on a stack with the results.
using Step = std::function<void(Stack&)>;

// An argument or a result: a value by its number, a list, or else a constant.
struct GraphOperand {
  static constexpr int64_t kConstant = -1, kList = -2;

  int64_t number = kConstant;
  c10::IValue constant;
  std::vector<GraphOperand> items;
};

class Graph;

struct GraphNode {
  std::string target;
  std::vector<std::string> names;  // Empty for an argument that goes by its position.
  std::vector<GraphOperand> arguments, results;
  std::vector<std::shared_ptr<const Graph>> bodies;
  std::string device;  // Where it needs a kernel, if that is known.
  Step step;
  bool is_view = false, writes_first = false;
  std::vector<int64_t> last_uses, unused_results;
};

class Graph {
 public:
  // Fails for whatever cannot be run.
  explicit Graph(const c10::IValue& description, int depth = 0);
  Stack run(Stack inputs) const;

 private:
  void plan_releases();

  size_t input_count_ = 0, value_count_ = 0;
  std::vector<GraphNode> nodes_;
  std::vector<GraphOperand> outputs_;
};

// Of a tuple or a list.
Stack items_in(const c10::IValue& sequence);
bool is_true(const c10::IValue& value);
// Whether it is a tensor of a floating-point dtype.
bool is_floating(const c10::IValue& value);

c10::OperatorHandle operator_named(const std::string& target);
// The place in the schema of one of a node's arguments.
size_t position_of(const GraphNode& node, size_t index, const c10::FunctionSchema& schema);

// These two give no step for a target that is not theirs.
Step arithmetic_step(const GraphNode& node);
Step control_step(const GraphNode& node);
// Where floating-point tensors of several dtypes meet, they take `common_dtype`, unless it is None.
Step operator_step(GraphNode& node, const c10::IValue& common_dtype);

}  // namespace torchart
