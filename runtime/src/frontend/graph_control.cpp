// The nodes that run other graphs: branches, loops, and regions with a mode of their own.
#include <ATen/core/grad_mode.h>

#include <utility>

#include "adapters.h"
#include "autocast.h"
#include "graphs.h"

using namespace torchart;
using c10::IValue;

namespace {

using Bodies = std::vector<std::shared_ptr<const Graph>>;

Stack joined(Stack first, const Stack& second, const Stack& third = {}) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Stack run_call(const Bodies& bodies, const Stack& given) {
  return bodies[0]->run(items_in(given[0]));
}

Stack run_cond(const Bodies& bodies, const Stack& given) {
  const Stack operands = items_in(given[1]);
  Stack results = bodies[is_true(given[0]) ? 0 : 1]->run(operands);
  // What only the other branch uses gets a gradient of zeros, through the sum of none of it.
  for (const IValue& operand : operands) {
    if (!at::GradMode::is_enabled() || !is_floating(operand)) continue;
    const at::Tensor& tensor = operand.toTensor();
    if (!tensor.requires_grad()) continue;
    const at::Tensor zero = tensor.unsqueeze(0).slice(0, 0, 0).sum();
    for (IValue& result : results) {
      if (is_floating(result)) result = result.toTensor().sub(zero.to(result.toTensor().options()));
    }
  }
  return results;
}

Stack run_while_loop(const Bodies& bodies, const Stack& given) {
  Stack carried = items_in(given[0]);
  const Stack fixed = items_in(given[1]);
  while (is_true(bodies[0]->run(joined(carried, fixed)).at(0))) {
    carried = bodies[1]->run(joined(carried, fixed));
  }
  return carried;
}

int64_t row_count(const Stack& sequences) {
  const int64_t count = sequences.at(0).toTensor().size(0);
  if (count == 0) fail("the model maps or scans over a tensor with no rows");
  return count;
}

Stack rows_at(const Stack& sequences, int64_t index) {
  Stack rows;
  for (const IValue& sequence : sequences) rows.emplace_back(sequence.toTensor().select(0, index));
  return rows;
}

Stack stacked(const std::vector<Stack>& rounds) {
  Stack results;
  for (size_t i = 0; i < rounds[0].size(); ++i) {
    std::vector<at::Tensor> rows;
    rows.reserve(rounds.size());
    for (const Stack& round : rounds) rows.push_back(tensor_of(round[i]));
    results.push_back(rows[0].defined() ? IValue(invoke("stack", {rows})[0]) : IValue());
  }
  return results;
}

Stack run_scan(const Bodies& bodies, const Stack& given) {
  Stack carried = items_in(given[0]);
  const Stack sequences = items_in(given[1]), fixed = items_in(given[2]);
  std::vector<Stack> rounds;
  for (int64_t index = 0; index < row_count(sequences); ++index) {
    const Stack results = bodies[0]->run(joined(carried, rows_at(sequences, index), fixed));
    for (size_t i = 0; i < carried.size(); ++i) carried[i] = results.at(i);
    rounds.emplace_back(results.begin() + static_cast<ptrdiff_t>(carried.size()), results.end());
  }
  return joined(carried, stacked(rounds));
}

Stack run_map(const Bodies& bodies, const Stack& given) {
  return run_scan(bodies, {c10::ivalue::Tuple::create(Stack()), given[0], given[1]});
}

Stack run_associative_scan(const Bodies& bodies, const Stack& given) {
  const Stack sequences = items_in(given[0]), fixed = items_in(given[1]);
  const int64_t count = row_count(sequences);
  std::vector<Stack> rounds(1, rows_at(sequences, 0));
  for (int64_t index = 1; index < count; ++index) {
    rounds.push_back(bodies[0]->run(joined(rounds.back(), rows_at(sequences, index), fixed)));
  }
  return stacked(rounds);
}

Stack run_with_gradient_mode(const Bodies& bodies, const Stack& given) {
  const at::AutoGradMode mode(is_true(given[0]));
  return bodies[0]->run(items_in(given[1]));
}

#if TORCHART_AUTOCAST_TAKES_DEVICES
Stack run_with_autocast(const Bodies& bodies, const Stack& given) {
  const AutocastRegion region(c10::Device(given[0].toStringRef()).type(),
                              given[1].toOptional<at::ScalarType>(), is_true(given[2]));
  return bodies[0]->run(items_in(given[3]));
}

Stack run_with_uncached_autocast(const Bodies& bodies, const Stack& given) {
  struct WithoutCache {
    bool was_on = at::autocast::is_autocast_cache_enabled();
    ~WithoutCache() { at::autocast::set_autocast_cache_enabled(was_on); }
  };
  const WithoutCache restoring;
  at::autocast::set_autocast_cache_enabled(false);
  return run_with_autocast(bodies, given);
}
#else
constexpr auto run_with_autocast = nullptr, run_with_uncached_autocast = nullptr;
#endif

struct Control {
  const char* target;
  size_t body_count, argument_count;
  Stack (*run)(const Bodies&, const Stack&);
};

constexpr Control kControls[] = {
    {"call", 1, 1, run_call},
    {"cond", 2, 2, run_cond},
    {"while_loop", 2, 2, run_while_loop},
    {"map", 1, 2, run_map},
    {"scan", 1, 3, run_scan},
    {"associative_scan", 1, 2, run_associative_scan},
    {"gradient_mode", 1, 2, run_with_gradient_mode},
    {"autocast", 1, 4, run_with_autocast},
    {"uncached_autocast", 1, 4, run_with_uncached_autocast},
};

}  // namespace

Step torchart::control_step(const GraphNode& node) {
  for (const Control& each : kControls) {
    if (node.target != each.target) continue;
    if (each.run == nullptr) fail("this libtorch is too old for a graph with " + node.target);
    if (node.bodies.size() != each.body_count || node.arguments.size() != each.argument_count) {
      fail(node.target + " has other arguments");
    }
    return [bodies = node.bodies, run = each.run](Stack& stack) { stack = run(bodies, stack); };
  }
  return nullptr;
}
