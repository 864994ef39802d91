// The one caller behind every operator symbol. It goes through the dispatcher's boxed interface,
// which depends on no C++ signature and knows each operator's defaults.
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "adapters.h"
#include "shortcuts.h"

namespace torchart {

// What an Operator's text means, worked out at its first call.
struct Plan {
  std::unique_ptr<c10::OperatorHandle> handle;
  Stack defaults;
  std::vector<const ResultWriter*> writers;
  std::vector<std::string> names;
  std::vector<ParameterReader> readers;
  std::vector<size_t> slots;
  int chunks_slot = -1;
  bool fills_leading_parameters = false;
  bool gives_all_in_order = false;
  std::unique_ptr<Shortcut> shortcut;
};

namespace {

constexpr size_t kMostResults = 32;

std::vector<std::string> words_of(const char* text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

c10::OperatorHandle find_operator(const std::string& target) {
#ifdef TORCHART_OMITS_CUSPARSELT
  // The only operators that reach an omitted library. They say so before they touch a GPU.
  if (target.rfind("_cslt_", 0) == 0) {
    fail("it needs NVIDIA's cuSPARSELt, which --cuda-omit has left out of this build. "
         "Build with --cuda-omit none to have it.");
  }
#endif
  const size_t dot = target.find('.');
  const std::string name = "aten::" + target.substr(0, dot);
  const std::string overload = dot == std::string::npos ? "" : target.substr(dot + 1);
  return c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), overload.c_str());
}

Stack defaults_of(const c10::OperatorHandle& handle) {
  Stack defaults;
  for (const auto& argument : handle.schema().arguments()) {
    defaults.push_back(argument.default_value().value_or(c10::IValue()));
  }
  return defaults;
}

size_t slot_of(const c10::OperatorHandle& handle, const std::string& name) {
  const auto& arguments = handle.schema().arguments();
  for (size_t slot = 0; slot < arguments.size(); ++slot) {
    if (arguments[slot].name() == name) return slot;
  }
  fail("this libtorch is not the one that the wrapper was built for: no argument " + name);
}

// libtorch's _stack reads its first tensor without checking that there is one.
bool crashes_on_no_tensors(const Operator& op) {
  return op.target != nullptr && std::string(op.target).rfind("_stack", 0) == 0;
}

std::unique_ptr<Plan> make_plan(const Operator& op) {
  auto plan = std::make_unique<Plan>();
  if (op.target != nullptr) {
    plan->handle = std::make_unique<c10::OperatorHandle>(find_operator(op.target));
    plan->defaults = defaults_of(*plan->handle);
  }
  for (const std::string& word : words_of(op.parameters)) {
    const size_t colon = word.find(':');
    const std::string name = word.substr(0, colon);
    plan->slots.push_back(plan->handle ? slot_of(*plan->handle, name) : plan->names.size());
    plan->names.push_back(name);
    std::string kind = word.substr(colon + 1);
    if (kind == "tensor_list" && crashes_on_no_tensors(op)) kind = "nonempty_tensor_list";
    plan->readers.push_back(parameter_reader(kind));
  }
  if (!plan->handle) plan->defaults.resize(plan->names.size());
  for (const std::string& kind : words_of(op.results)) {
    if (kind == "chunks") plan->chunks_slot = slot_of(*plan->handle, "chunks");
    plan->fills_leading_parameters = kind == "out_tensors";
    plan->writers.push_back(&result_writer(plan->fills_leading_parameters ? "tensors" : kind));
  }
  if (plan->writers.size() > kMostResults) fail("the operator has too many results");
  plan->gives_all_in_order =
      plan->slots.size() == plan->defaults.size() && std::is_sorted(plan->slots.begin(), plan->slots.end());
  if (plan->handle) plan->shortcut = Shortcut::find(op, plan->handle->schema(), plan->slots);
  return plan;
}

TORCHART_APART const Plan& plan_of(Operator& op) {
  const Plan* known = op.plan.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto made = make_plan(op);
  return op.plan.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

TORCHART_APART void run_adapter(const Operator& op, const Plan& plan, Stack& stack) {
  auto results = op.adapter(Arguments(plan.names, stack)).tensors;
  if (plan.fills_leading_parameters) {
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = stack[i].toTensor().resize_(results[i].sizes()).copy_(results[i]);
    }
  }
  stack.assign(results.begin(), results.end());
}

TORCHART_APART TORCHART_HOT void call_boxed(const Plan& plan, Stack& stack) { plan.handle->callBoxed(&stack); }
TORCHART_APART int64_t chunks_in(const Plan& plan, const Stack& stack) { return stack[plan.chunks_slot].toInt(); }
TORCHART_APART void place_among_defaults(const Plan& plan, Stack& stack) {
  Stack given = std::move(stack);
  stack = plan.defaults;
  for (size_t i = 0; i < given.size(); ++i) stack[plan.slots[i]] = std::move(given[i]);
}

// A plain pointer, as a call may come after the thread's objects have been destroyed.
thread_local Stack* spare_stack = nullptr;

TORCHART_APART Stack* new_stack() {
  thread_local struct Owner {
    ~Owner() { delete std::exchange(spare_stack, nullptr); }
  } owner;
  return new Stack;
}

// Reuses this thread's memory for arguments. A call from within a call finds it taken, and gets more.
class BorrowedStack {
  Stack*& spare_ = spare_stack;

 public:
  Stack& stack = spare_ != nullptr ? *std::exchange(spare_, nullptr) : *new_stack();

  ~BorrowedStack() {
    stack.clear();
    delete std::exchange(spare_, &stack);
  }
};

// Makes the value in its place, as moving one that has just been written stalls the processor.
void read_onto(Stack& stack, ParameterReader read, Cursor& cursor, const std::string& name) {
  stack.emplace_back();
  try {
    new (&stack.back()) c10::IValue(read(cursor, name.c_str()));
  } catch (...) {
    new (&stack.back()) c10::IValue();
    throw;
  }
}

void run(const Operator& op, const Plan& plan, Cursor& cursor) {
  Destination destinations[kMostResults];
  for (size_t i = 0; i < plan.writers.size(); ++i) {
    destinations[i].place = require(cursor.next<void*>(), "the place for a result");
    if (plan.writers[i]->has_length) {
      destinations[i].length = require(cursor.next<int64_t*>(), "the place for a length");
    }
  }
  BorrowedStack borrowed;
  Stack& stack = borrowed.stack;
  for (size_t i = 0; i < plan.readers.size(); ++i) read_onto(stack, plan.readers[i], cursor, plan.names[i]);
  if (!plan.gives_all_in_order) place_among_defaults(plan, stack);
  const Call call{stack, plan.chunks_slot < 0 ? 0 : chunks_in(plan, stack)};
  if (plan.handle) {
    call_boxed(plan, stack);
  } else {
    run_adapter(op, plan, stack);
  }
  for (size_t i = 0; i < plan.writers.size(); ++i) plan.writers[i]->write(destinations[i], call, i);
}

TORCHART_APART TORCHART_HOT int run_guarded(Operator& op, const Plan* plan, Cursor& cursor) noexcept {
  return guarded(op.symbol, [&] { run(op, plan != nullptr ? *plan : plan_of(op), cursor); });
}

}  // namespace

int call(Operator* op, ...) {
  Cursor cursor;
  va_start(cursor.list, op);
  const Plan* plan = op->plan.load(std::memory_order_acquire);
  const int status = plan != nullptr && plan->shortcut
                         ? plan->shortcut->run(op->symbol, cursor)
                         : run_guarded(*op, plan, cursor);
  va_end(cursor.list);
  return status;
}

int unavailable(const char* symbol, const char* reason) {
  return guarded(symbol, [&] { fail(reason); });
}

Results invoke(const char* target, std::initializer_list<c10::IValue> arguments) {
  const auto handle = find_operator(target);
  Stack stack = defaults_of(handle);
  if (arguments.size() > stack.size()) fail(std::string("too many arguments for ") + target);
  std::copy(arguments.begin(), arguments.end(), stack.begin());
  handle.callBoxed(&stack);
  Results results;
  for (const auto& value : stack) results.tensors.push_back(tensor_of(value));
  return results;
}

}  // namespace torchart
