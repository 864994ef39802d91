#include "package_inputs.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "adapters.h"
#include "archives.h"
#include "formulas.h"

using namespace torchart;

namespace {

using Texts = std::vector<std::string>;
constexpr int64_t kAny = PackageInput::kAny;
constexpr size_t kNowhere = std::string::npos;

Texts split_at(const std::string& text, const std::string& separator) {
  Texts parts;
  size_t start = 0;
  for (size_t end = 0; (end = text.find(separator, start)) != kNowhere;) {
    parts.push_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  parts.push_back(text.substr(start));
  return parts;
}

// Empty if there is none.
std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t found = text.find(before), start = found + before.size();
  return found == kNowhere ? "" : text.substr(start, text.find(after, start) - start);
}

int64_t number_or_any(const std::string& text) {
  const char* start = text.c_str() + (text.rfind("(-", 0) == 0 ? 1 : 0);
  char* end = nullptr;
  const int64_t number = std::strtoll(start, &end, 10);
  return end == start || text.find_first_not_of("L)", end - text.c_str()) != kNowhere ? kAny
                                                                                      : number;
}

// None for C++ that is no formula as well.
c10::IValue size_from(std::string formula, const KnownSizes& known) {
  const std::string cast = "static_cast<int64_t>";
  for (size_t at = 0; (at = formula.find(cast)) != kNowhere;) formula.erase(at, cast.size());
  try {
    return formula.empty() ? c10::IValue() : value_of_formula(formula, known);
  } catch (const std::runtime_error&) {
    return {};
  }
}

// A comma between brackets belongs to a call.
Texts items_of(const std::string& list) {
  Texts items;
  std::string item;
  for (const std::string& part : split_at(list, ", ")) {
    item += (item.empty() ? "" : ", ") + part;
    const bool is_closed =
        std::count(item.begin(), item.end(), '(') == std::count(item.begin(), item.end(), ')');
    if (is_closed && !item.empty()) items.push_back(std::exchange(item, ""));
  }
  return items;
}

PackageInput::Axis& axis_in(PackageInput& input, const std::string& message) {
  const auto axis = static_cast<size_t>(number_or_any(between(message, " at ", ",")));
  if (axis > 64) fail("the package's checks of its inputs cannot be read");
  input.axes.resize(std::max(input.axes.size(), axis + 1));
  return input.axes[axis];
}

PackageInput input_checked_by(const std::string& function) {
  PackageInput input;
  input.variable = between(function, "ConstantHandle ", " ");
  input.dtype = between(function, "\"(at::k", ")");
  input.device_type = number_or_any(between(function, "_expected_device_type = ", ";"));
  for (const std::string& message : split_at(function, "ss << \"input_handles[")) {
    const auto says = [&](const char* words) { return message.find(words) != kNowhere; };
    const auto after = [&](const char* words) {
      return number_or_any(between(message, words, ","));
    };
    if (says("unmatched dim value")) axis_in(input, message).least = after("expected: ");
    if (says("unmatched dim value")) axis_in(input, message).most = after("expected: ");
    if (says("is too small")) axis_in(input, message).least = after(">= ");
    if (says("is too large")) axis_in(input, message).most = after("<= ");
    if (says("unmatched stride")) axis_in(input, message).stride = after("expected: ");
  }
  return input;
}

void add_formulas(PackageInput& input, const std::string& source) {
  const std::string sizes = between(source, "assert_size_stride(" + input.variable + ", {", "}");
  const Texts formulas = items_of(sizes);
  if (formulas.size() >= input.axes.size()) {
    input.axes.resize(formulas.size());
    for (size_t i = 0; i < formulas.size(); ++i) input.axes[i].formula = formulas[i];
  }
  // PyTorch compiles a size that may vary as at least 2, and runs the result on 0 and 1 too.
  for (auto& axis : input.axes) {
    const bool is_derived = axis.formula.find_first_of("+*") != kNowhere;
    if (axis.least != axis.most && (axis.least <= 2 || is_derived)) axis.least = 0;
  }
}

std::string wrapper_source(const std::string& path) {
  Archive archive(path);
  for (const auto& member : archive.members()) {
    const std::string& name = member.name;
    if (name.size() < 4 || name.compare(name.size() - 4, 4, ".cpp") != 0) continue;
    // A package may hold several models, of which libtorch loads this one.
    if (name.find("aotinductor/model/") == kNowhere) continue;
    const at::Tensor bytes = archive.read(member);
    std::string source(static_cast<const char*>(bytes.data_ptr()), bytes.nbytes());
    if (source.find("__check_inputs_outputs(") != kNowhere) return source;
  }
  return "";
}

bool has_strides_of(const PackageInput& input, const at::Tensor& value) {
  for (size_t i = 0; i < input.axes.size(); ++i) {
    const int64_t wanted = input.axes[i].stride;
    if (wanted != kAny && value.sizes()[i] > 1 && value.strides()[i] != wanted) return false;
  }
  return true;
}

// A stride that varies is larger than those that are fixed.
at::Tensor in_order_of(const PackageInput& input, const at::Tensor& value) {
  Ints order(input.axes.size()), back(order.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return input.axes[a].stride > input.axes[b].stride;
  });
  for (size_t i = 0; i < order.size(); ++i) back[order[i]] = static_cast<int64_t>(i);
  return value.permute(order).contiguous().permute(back);
}

bool fits(const PackageInput& input, const at::Tensor& value, const KnownSizes& known) {
  const auto device_type = static_cast<int64_t>(value.device().type());
  if (input.device_type != kAny && input.device_type != device_type) return false;
  if (input.dtype != c10::toString(value.scalar_type())) return false;
  if (input.axes.size() != value.sizes().size() || value.layout() != at::kStrided) return false;
  for (size_t i = 0; i < input.axes.size(); ++i) {
    const int64_t size = value.sizes()[i];
    const c10::IValue wanted = size_from(input.axes[i].formula, known);
    if (size < input.axes[i].least || size > input.axes[i].most) return false;
    if (!input.axes[i].formula.empty() && !(wanted.isInt() && size == wanted.toInt())) return false;
  }
  return true;
}

}  // namespace

PackageInputs::PackageInputs(const std::string& path) {
  const std::string source = wrapper_source(path);
  is_known_ = !source.empty();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the package reads it in the same way.
  const char* own_checks = std::getenv("AOTI_RUNTIME_CHECK_INPUTS");
  if (!is_known_ && (own_checks == nullptr || own_checks[0] == '0')) {
    fail(path +
         " does not say what inputs it takes, as its C++ source has been left out. Start "
         "with AOTI_RUNTIME_CHECK_INPUTS=1 in the environment, and it checks them itself.");
  }
  const Texts functions = split_at(source, "static void check_input_");
  for (size_t i = 1; i < functions.size(); ++i) {
    inputs_.push_back(input_checked_by(functions[i].substr(0, functions[i].find("\n}"))));
    add_formulas(inputs_.back(), source);
  }
  const std::string start = between(source, "__check_inputs_outputs(input_handles", "inputs.clear");
  for (const std::string& line : split_at(start, "\n")) {
    const std::string symbol = between(line, " int64_t s", " =");
    if (!symbol.empty()) symbols_.emplace_back("s" + symbol, between(line, "= ", ";"));
  }
  require_decidable(path);
}

void PackageInputs::require_decidable(const std::string& path) const {
  KnownSizes known;
  for (const PackageInput& input : inputs_) {
    for (size_t axis = 0; axis < input.axes.size(); ++axis) {
      known[c10::str(input.variable, "_size[", axis, "]")] = 64;
    }
  }
  for (const auto& symbol : symbols_) known[symbol.first] = size_from(symbol.second, known);
  for (const PackageInput& input : inputs_) {
    for (const auto& axis : input.axes) {
      if (axis.formula.empty() || size_from(axis.formula, known).isInt()) continue;
      fail(path + " takes a size of " + axis.formula +
           ", which cannot be checked. Save the model with torch.export.save.");
    }
  }
}

std::string PackageInputs::describe(size_t index) const {
  const PackageInput& input = inputs_.at(index);
  std::string sizes;
  for (const auto& axis : input.axes) {
    const bool is_fixed = axis.least == axis.most;
    sizes += sizes.empty() ? "" : ", ";
    sizes += is_fixed ? std::to_string(axis.most) : axis.formula.empty() ? "any" : axis.formula;
    if (!is_fixed && axis.least > 0) sizes += c10::str(" from ", axis.least);
    if (!is_fixed && axis.most != kAny) sizes += c10::str(" up to ", axis.most);
  }
  const auto device = static_cast<c10::DeviceType>(input.device_type);
  return input.dtype + " [" + sizes + "]" +
         (input.device_type == kAny ? "" : c10::str(" on ", device));
}

std::vector<at::Tensor> PackageInputs::fitted(const std::vector<at::Tensor>& given) const {
  std::vector<at::Tensor> ready;
  if (!is_known_) {
    for (const auto& value : given) ready.push_back(value.contiguous());
    return ready;
  }
  require_equal(static_cast<int64_t>(given.size()), static_cast<int64_t>(count()),
                "the number of tensors that the model was compiled for");
  KnownSizes known;
  for (size_t i = 0; i < count(); ++i) {
    for (int64_t axis = 0; axis < given[i].dim(); ++axis) {
      known[c10::str(inputs_[i].variable, "_size[", axis, "]")] = given[i].size(axis);
    }
  }
  for (const auto& symbol : symbols_) known[symbol.first] = size_from(symbol.second, known);
  for (size_t i = 0; i < count(); ++i) {
    const at::Tensor& value = given[i];
    if (!fits(inputs_[i], value, known)) {
      fail(c10::str("tensor ", i + 1, " is ", value.scalar_type(), " ", value.sizes(), " on ",
                    value.device(), ", and the model was compiled for ", describe(i)));
    }
    const at::Tensor dense = in_order_of(inputs_[i], value.resolve_conj().resolve_neg());
    ready.push_back(value.numel() == 0 || has_strides_of(inputs_[i], dense) ? dense : value);
    if (value.numel() != 0 && !has_strides_of(inputs_[i], ready.back())) {
      fail(c10::str("the model was compiled for other strides of tensor ", i + 1,
                    ". Compile it with a contiguous example."));
    }
  }
  return ready;
}
