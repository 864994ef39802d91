// A graph's calls of the dispatcher. Arguments are converted as Python's binding converts them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "adapters.h"
#include "graphs.h"

using namespace torchart;
using c10::IValue;

namespace {

// Like a number, and unlike other tensors with no dimensions, it does not widen a result's dtype.
at::Tensor wrapped_number(const IValue& number) {
  at::Tensor wrapped = invoke("scalar_tensor", {number, number.toScalar().type()})[0];
  wrapped.unsafeGetTensorImpl()->set_wrapped_number(true);
  return wrapped;
}

IValue as_declared(IValue value, const c10::TypePtr& type, const c10::Argument& declared) {
  switch (type->kind()) {
    case c10::TypeKind::OptionalType:
      if (value.isNone()) return value;
      return as_declared(std::move(value), type->containedTypes()[0], declared);
    case c10::TypeKind::TensorType:
      if (value.isTensor()) return value;
      if (value.isNone()) return at::Tensor();
      if (value.isScalar()) return wrapped_number(value);
      break;
    case c10::TypeKind::IntType:
      if (value.isInt() || value.isBool()) return value.toScalar().toLong();
      break;
    case c10::TypeKind::FloatType:
      if (value.isScalar()) return value.toScalar().toDouble();
      break;
    case c10::TypeKind::BoolType:
      if (value.isInt() || value.isBool()) return is_true(value);
      break;
    case c10::TypeKind::DeviceObjType:
      if (value.isString()) return device_named(value.toStringRef().c_str(), "a device");
      if (value.isDevice()) return value;
      break;
    case c10::TypeKind::ListType: {
      const bool is_repeated = value.isScalar() && declared.N().has_value();
      if (!is_repeated && !value.isTuple() && !value.isList()) break;
      const c10::TypePtr item_type = type->containedTypes()[0];
      const c10::impl::GenericList list(item_type);
      for (IValue& item : is_repeated ? Stack(declared.N().value_or(0), value) : items_in(value)) {
        list.push_back(as_declared(std::move(item), item_type, declared));
      }
      return list;
    }
    default:
      if (value.isScalar() && type->kind() == c10::TypeKind::NumberType) return value;
      if (value.type()->isSubtypeOf(type)) return value;
  }
  fail(declared.name() + " has to be " + type->str() + ", and is " + value.tagKind());
}

void require_kernel(const c10::OperatorHandle& handle, const GraphNode& node) {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 201
  if (node.device != "cpu" && node.device != "cuda") return;
  const auto key = node.device == "cpu" ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA;
  if (handle.hasComputedKernelForDispatchKey(key)) return;
  fail(node.target + " does not run on the device " + node.device +
       ". Export the model on that device, or without run_decompositions.");
#else
  static_cast<void>(handle), static_cast<void>(node);
#endif
}

void collect_floating(const Stack& arguments, std::vector<c10::ScalarType>& dtypes) {
  for (const IValue& argument : arguments) {
    if (argument.isTuple()) collect_floating(items_in(argument), dtypes);
    if (is_floating(argument)) dtypes.push_back(argument.toTensor().scalar_type());
  }
}

Stack with_floating_as(Stack arguments, c10::ScalarType dtype) {
  for (IValue& argument : arguments) {
    if (is_floating(argument)) argument = argument.toTensor().to(dtype);
    if (!argument.isTuple()) continue;
    argument = c10::ivalue::Tuple::create(with_floating_as(items_in(argument), dtype));
  }
  return arguments;
}

// What an operator writes into has to stay itself, so there the others follow that.
void make_dtypes_agree(Stack& arguments, c10::ScalarType common, bool writes_first) {
  std::vector<c10::ScalarType> dtypes;
  collect_floating(arguments, dtypes);
  if (std::adjacent_find(dtypes.begin(), dtypes.end(), std::not_equal_to<>()) == dtypes.end())
    return;
  arguments = with_floating_as(std::move(arguments), writes_first ? dtypes[0] : common);
}

// These put a number into a tensor, and fail for one that its dtype cannot hold.
bool puts_number(const std::string& target) {
  const auto names = {"aten::masked_fill", "aten::fill", "aten::index_fill", "aten::where",
                      "aten::clamp"};
  return std::any_of(names.begin(), names.end(),
                     [&](const char* name) { return target.rfind(name, 0) == 0; });
}

// A mask's "very negative" has to fit a model that has been converted.
void fit_numbers(Stack& arguments) {
  const auto tensor = std::find_if(arguments.begin(), arguments.end(), is_floating);
  if (tensor == arguments.end() || tensor->toTensor().scalar_type() != at::kHalf) return;
  const double largest = std::numeric_limits<c10::Half>::max();
  for (IValue& each : arguments) {
    if (!each.isDouble() || !std::isfinite(each.toDouble())) continue;
    each = std::max(-largest, std::min(largest, each.toDouble()));
  }
}

struct OperatorCall {
  c10::OperatorHandle handle;
  Stack fixed;                    // The defaults and the constants.
  std::vector<size_t> positions;  // Of the other arguments.
  IValue common_dtype;
  bool writes_first, fits_numbers;

  void operator()(Stack& stack) const {
    if (!common_dtype.isNone()) make_dtypes_agree(stack, common_dtype.toScalarType(), writes_first);
    const auto& declared = handle.schema().arguments();
    Stack all = fixed;
    for (size_t i = 0; i < positions.size(); ++i) {
      const c10::Argument& argument = declared[positions[i]];
      all[positions[i]] = as_declared(std::move(stack[i]), argument.type(), argument);
    }
    if (fits_numbers) fit_numbers(all);
    stack = std::move(all);
    handle.callBoxed(&stack);
  }
};

}  // namespace

bool torchart::is_floating(const IValue& value) {
  return value.isTensor() && value.toTensor().defined() && value.toTensor().is_floating_point();
}

c10::OperatorHandle torchart::operator_named(const std::string& target) {
  const size_t dot = target.find('.');
  const std::string overload = dot == std::string::npos ? "" : target.substr(dot + 1);
  const auto found = c10::Dispatcher::singleton().findSchema({target.substr(0, dot), overload});
  if (!found) fail(no_such_operator(target));
  return *found;
}

size_t torchart::position_of(const GraphNode& node, size_t index,
                             const c10::FunctionSchema& schema) {
  const auto& declared = schema.arguments();
  for (size_t position = 0; position < declared.size(); ++position) {
    const std::string& name = node.names[index];
    if (name.empty() ? position == index : name == declared[position].name()) return position;
  }
  fail(c10::str("this libtorch's ", schema, " has no argument ",
                node.names[index].empty() ? std::to_string(index + 1) : node.names[index]));
}

Step torchart::operator_step(GraphNode& node, const IValue& common_dtype) {
  OperatorCall call{operator_named(node.target), {}, {}, common_dtype, false, false};
  require_kernel(call.handle, node);
  const c10::FunctionSchema& schema = call.handle.schema();
  const auto& declared = schema.arguments();
  std::vector<bool> has_value;
  for (const c10::Argument& argument : declared) {
    call.fixed.push_back(argument.default_value().value_or(IValue()));
    has_value.push_back(argument.default_value().has_value());
  }
  std::vector<GraphOperand> varying;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    const size_t position = position_of(node, i, schema);
    const GraphOperand& operand = node.arguments[i];
    has_value[position] = true;
    if (operand.number != GraphOperand::kConstant) {
      varying.push_back(operand);
      call.positions.push_back(position);
      continue;
    }
    try {
      const c10::Argument& argument = declared[position];
      call.fixed[position] = as_declared(operand.constant, argument.type(), argument);
    } catch (const std::runtime_error& error) {
      fail("in " + node.target + ": " + error.what());
    }
  }
  for (size_t position = 0; position < declared.size(); ++position) {
    if (!has_value[position])
      fail(node.target + " needs its argument " + declared[position].name());
  }
  node.writes_first = call.writes_first = schema.is_mutable();
  call.fits_numbers = !common_dtype.isNone() && puts_number(node.target);
  node.arguments = std::move(varying);
  return call;
}
