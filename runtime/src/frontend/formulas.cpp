// Reading a formula. It is worked out as it is read, and never run as code.
#include "formulas.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "graphs.h"

using namespace torchart;
using c10::IValue;

namespace {

constexpr int kDeepestFormula = 200;
constexpr const char* kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.:[]";

// How tightly Python's operators bind.
enum Binding : uint8_t { kOr, kAnd, kNot, kOrder, kBitOr, kBitAnd, kSum, kProduct, kSign, kPower };

struct Infix {
  const char* sign;
  Binding binding;
  const char* target;
};

// A sign stands before any that it starts with.
constexpr Infix kInfixes[] = {
    {"or ", kOr, ""},           {"and ", kAnd, ""},     {"==", kOrder, "eq"},
    {"!=", kOrder, "ne"},       {"<=", kOrder, "le"},   {">=", kOrder, "ge"},
    {"<", kOrder, "lt"},        {">", kOrder, "gt"},    {"|", kBitOr, "or_"},
    {"&", kBitAnd, "and_"},     {"+", kSum, "add"},     {"-", kSum, "sub"},
    {"**", kPower, "pow"},      {"*", kProduct, "mul"}, {"//", kProduct, "floordiv"},
    {"/", kProduct, "truediv"}, {"%", kProduct, "mod"},
};

// A target, and the other names that Python and SymPy have for it.
constexpr const char* kSynonyms[][2] = {
    {"_operator.add", " Add "},
    {"_operator.mul", " Mul "},
    {"_operator.truediv", " Rational IntTrueDiv FloatTrueDiv "},
    {"_operator.floordiv", " FloorDiv CleanDiv c10::div_floor_integer "},
    {"sympy.CeilDiv", " CeilDiv "},
    {"_operator.mod", " Mod PythonMod "},
    {"_operator.pow", " Pow PowByNatural "},
    {"_operator.pos", " Integer "},
    {"_operator.abs", " abs Abs "},
    {"math.floor", " floor FloorToInt "},
    {"math.ceil", " ceil ceiling CeilToInt "},
    {"math.trunc", " trunc int TruncToInt "},
    {"builtins.round", " round RoundToInt "},
    {"torch.sym_float", " float ToFloat "},
    {"torch.sym_max", " max Max std::max "},
    {"torch.sym_min", " min Min std::min "},
    {"torch._sym_sqrt", " sqrt math.sqrt "},
};

std::string target_called(const std::string& name) {
  for (const auto& synonyms : kSynonyms) {
    if (std::strstr(synonyms[1], (" " + name + " ").c_str()) != nullptr) return synonyms[0];
  }
  return name;
}

class FormulaReader {
 public:
  FormulaReader(const char* text, const KnownSizes& known) : next_(text), known_(&known) {}

  IValue whole() {
    IValue value = expression(kOr);
    if (*next_ != '\0') refuse();
    return value;
  }

 private:
  [[noreturn]] void refuse() const {
    fail("the formula cannot be read at \"" + std::string(next_).substr(0, 40) + "\"");
  }

  bool is_at(const char* sign) {
    next_ += std::strspn(next_, " ");
    return std::strncmp(next_, sign, std::strlen(sign)) == 0;
  }

  bool takes(const char* sign) {
    const bool is_there = is_at(sign);
    if (is_there) next_ += std::strlen(sign);
    return is_there;
  }

  // An operation on two numbers takes more of them in turn, as SymPy's Add does.
  IValue applied(const std::string& target, const Stack& operands) const {
    const Arithmetic* found = arithmetic_named(target);
    if (found == nullptr) fail("the formula has the unknown function " + target);
    if (found->argument_count == 2 && operands.size() > 2) {
      IValue result = operands[0];
      for (size_t i = 1; i < operands.size(); ++i) result = applied(target, {result, operands[i]});
      return result;
    }
    if (operands.size() != found->argument_count) refuse();
    for (const IValue& each : operands) {
      if (each.isNone()) return each;
    }
    if (skipping_ > 0) return {};
    try {
      return found->compute(operands);
    } catch (const std::overflow_error&) {
      // Python's integers have no limit, and one so large is only compared.
      Stack reals;
      for (const IValue& each : operands) reals.emplace_back(each.toScalar().toDouble());
      return found->compute(reals);
    }
  }

  IValue expression(int least_binding) {
    if (++depth_ > kDeepestFormula) fail("the formula is nested too deeply");
    IValue value = operand();
    bool has_compared = false;
    while (const Infix* infix = next_infix()) {
      if (infix->binding < least_binding) break;
      // Python would read a < b < c as two comparisons.
      if (infix->binding == kOrder && std::exchange(has_compared, true)) refuse();
      takes(infix->sign);
      value = infix->binding <= kAnd ? either(value, *infix) : combined(value, *infix);
    }
    --depth_;
    return value;
  }

  const Infix* next_infix() {
    for (const Infix& each : kInfixes) {
      if (is_at(each.sign)) return &each;
    }
    return nullptr;
  }

  IValue combined(const IValue& left, const Infix& infix) {
    const IValue right = expression(infix.binding == kPower ? kSign : infix.binding + 1);
    return applied(std::string("_operator.") + infix.target, {left, right});
  }

  // What follows `and` may divide by a size that has just been found to be zero.
  IValue either(const IValue& left, const Infix& infix) {
    const bool is_settled = left.isNone() || is_true(left) == (infix.binding == kOr);
    skipping_ += static_cast<int>(is_settled);
    const IValue right = expression(infix.binding + 1);
    skipping_ -= static_cast<int>(is_settled);
    return is_settled ? left : right;
  }

  IValue operand() {
    if (takes("not ")) return applied("torch.sym_not", {expression(kNot)});
    if (takes("-")) return applied("_operator.neg", {expression(kSign)});
    if (takes("(")) return closed(expression(kOr));
    if (*next_ >= '0' && *next_ <= '9') return number();
    const std::string name(next_, std::strspn(next_, kNameLetters));
    if (name.empty()) refuse();
    next_ += name.size();
    if (name == "True" || name == "False") return name == "True";
    if (takes("(")) return closed(called(name));
    const auto found = known_->find(name);
    return found == known_->end() ? IValue() : found->second;
  }

  IValue called(const std::string& name) {
    Stack operands(1, expression(kOr));
    while (takes(",")) operands.push_back(expression(kOr));
    return applied(target_called(name), operands);
  }

  IValue closed(IValue value) {
    if (!takes(")")) refuse();
    return value;
  }

  IValue number() {
    char *whole_end = nullptr, *real_end = nullptr;
    const double real = std::strtod(next_, &real_end);
    errno = 0;
    const int64_t whole = std::strtoll(next_, &whole_end, 10);
    const bool is_whole = errno == 0 && whole_end == real_end;
    // A package's C++ writes 2L.
    next_ = real_end + std::strspn(real_end, "L");
    return is_whole ? IValue(whole) : IValue(real);
  }

  const char* next_;
  const KnownSizes* known_;
  int depth_ = 0, skipping_ = 0;
};

}  // namespace

IValue torchart::value_of_formula(const std::string& formula, const KnownSizes& known) {
  return FormulaReader(formula.c_str(), known).whole();
}

int torchart_formula_value(ivalue* result, const char* formula, ivalue known) {
  return guarded(__func__, [&] {
    KnownSizes sizes;
    for (const auto& each : holding(known, &IValue::isGenericDict, "a dict").toGenericDict()) {
      sizes[each.key().toStringRef()] = each.value();
    }
    give(result, value_of_formula(require(formula, "formula"), sizes));
  });
}
