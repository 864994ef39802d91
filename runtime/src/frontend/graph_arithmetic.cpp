// Python's operators on numbers, with which graphs and formulas work out sizes.
#include <cmath>
#include <stdexcept>

#include "formulas.h"
#include "graphs.h"

using namespace torchart;
using c10::IValue;

namespace {

using Numbers = const Stack&;

int64_t whole_of(const IValue& number) { return number.toScalar().toLong(); }
double real_of(const IValue& number) { return number.toScalar().toDouble(); }
bool are_whole(Numbers x) { return !x[0].isDouble() && !x[1].isDouble(); }
bool are_flags(Numbers x) { return x[0].isBool() && x[1].isBool(); }

bool is_less(const IValue& a, const IValue& b) {
  return a.isDouble() || b.isDouble() ? real_of(a) < real_of(b) : whole_of(a) < whole_of(b);
}

bool are_equal(Numbers x) {
  return are_whole(x) ? whole_of(x[0]) == whole_of(x[1]) : real_of(x[0]) == real_of(x[1]);
}

// Python's integers have no limit, so the result is first worked out roughly.
template <class Operation>
IValue combined(Numbers x, Operation operation) {
  const double roughly = operation(real_of(x[0]), real_of(x[1]));
  if (!are_whole(x)) return roughly;
  if (std::abs(roughly) > 9.2e18) throw std::overflow_error("a size does not fit 64 bits");
  return operation(whole_of(x[0]), whole_of(x[1]));
}

IValue sum_of(Numbers x) { return combined(x, std::plus<>()); }
IValue difference_of(Numbers x) { return combined(x, std::minus<>()); }
IValue product_of(Numbers x) { return combined(x, std::multiplies<>()); }

double quotient_of(Numbers x) {
  if (real_of(x[1]) == 0) fail("the model divides a number by zero");
  return real_of(x[0]) / real_of(x[1]);
}

// It has the divisor's sign.
IValue remainder_of(Numbers x) {
  quotient_of(x);
  if (x[0].isDouble() && std::abs(x[0].toDouble()) > 9.2e18) fail("a size does not fit 64 bits");
  const IValue rest = !are_whole(x)          ? IValue(std::fmod(real_of(x[0]), real_of(x[1])))
                      : whole_of(x[1]) == -1 ? IValue(0)
                                             : IValue(whole_of(x[0]) % whole_of(x[1]));
  const bool has_other_sign = real_of(rest) != 0 && (real_of(rest) < 0) != (real_of(x[1]) < 0);
  return has_other_sign ? sum_of({rest, x[1]}) : rest;
}

IValue floored_quotient_of(Numbers x) {
  const Stack even = {difference_of({x[0], remainder_of(x)}), x[1]};
  return are_whole(x) ? combined(even, std::divides<>()) : IValue(std::round(quotient_of(even)));
}

IValue power_of(Numbers x) {
  if (!are_whole(x) || whole_of(x[1]) < 0) return std::pow(real_of(x[0]), real_of(x[1]));
  if (whole_of(x[1]) == 0) return 1;
  const IValue root = power_of({x[0], whole_of(x[1]) / 2});
  return product_of({product_of({root, root}), whole_of(x[1]) % 2 == 1 ? x[0] : IValue(1)});
}

IValue chosen(Numbers x, bool takes_second) {
  return are_whole(x) ? x[takes_second ? 1 : 0] : IValue(real_of(x[takes_second ? 1 : 0]));
}

template <class Operation>
IValue bits(Numbers x) {
  const int64_t result = Operation()(whole_of(x[0]), whole_of(x[1]));
  return are_flags(x) ? IValue(result != 0) : result;
}

IValue truncated(Numbers x) { return whole_of(x[0]); }

IValue rounded(Numbers x, double (*round)(double)) {
  return x[0].isDouble() ? whole_of(round(x[0].toDouble())) : whole_of(x[0]);
}

IValue negated(const IValue& number) { return difference_of({0, number}); }

}  // namespace

const Arithmetic* torchart::arithmetic_named(const std::string& target) {
  static const Arithmetic kArithmetic[] = {
      {"_operator.add", 2, sum_of},
      {"_operator.sub", 2, difference_of},
      {"_operator.mul", 2, product_of},
      {"_operator.truediv", 2, [](Numbers x) -> IValue { return quotient_of(x); }},
      {"_operator.floordiv", 2, floored_quotient_of},
      {"_operator.mod", 2, remainder_of},
      {"_operator.pow", 2, power_of},
      {"_operator.neg", 1, [](Numbers x) { return negated(x[0]); }},
      {"_operator.pos", 1, [](Numbers x) { return x[0]; }},
      {"_operator.abs", 1, [](Numbers x) { return is_less(x[0], 0) ? negated(x[0]) : x[0]; }},
      {"_operator.eq", 2, [](Numbers x) -> IValue { return are_equal(x); }},
      {"_operator.ne", 2, [](Numbers x) -> IValue { return !are_equal(x); }},
      {"_operator.lt", 2, [](Numbers x) -> IValue { return is_less(x[0], x[1]); }},
      {"_operator.gt", 2, [](Numbers x) -> IValue { return is_less(x[1], x[0]); }},
      {"_operator.le", 2, [](Numbers x) -> IValue { return is_less(x[0], x[1]) || are_equal(x); }},
      {"_operator.ge", 2, [](Numbers x) -> IValue { return is_less(x[1], x[0]) || are_equal(x); }},
      {"_operator.and_", 2, bits<std::bit_and<>>},
      {"_operator.or_", 2, bits<std::bit_or<>>},
      {"_operator.lshift", 2, [](Numbers x) { return product_of({x[0], power_of({2, x[1]})}); }},
      {"_operator.rshift", 2,
       [](Numbers x) { return floored_quotient_of({x[0], power_of({2, x[1]})}); }},
      {"math.floor", 1, [](Numbers x) { return rounded(x, std::floor); }},
      {"math.ceil", 1, [](Numbers x) { return rounded(x, std::ceil); }},
      {"builtins.round", 1, [](Numbers x) { return rounded(x, std::nearbyint); }},
      {"sympy.CeilDiv", 2,
       [](Numbers x) { return negated(floored_quotient_of({negated(x[0]), x[1]})); }},
      {"math.trunc", 1, truncated},
      {"torch.sym_int", 1, truncated},
      {"torch.sym_float", 1, [](Numbers x) -> IValue { return real_of(x[0]); }},
      {"torch.sym_not", 1, [](Numbers x) -> IValue { return !is_true(x[0]); }},
      {"torch.sym_ite", 3, [](Numbers x) { return is_true(x[0]) ? x[1] : x[2]; }},
      {"torch.sym_max", 2, [](Numbers x) { return chosen(x, is_less(x[0], x[1])); }},
      {"torch.sym_min", 2, [](Numbers x) { return chosen(x, is_less(x[1], x[0])); }},
      {"torch._sym_sqrt", 1, [](Numbers x) -> IValue { return std::sqrt(real_of(x[0])); }},
  };
  for (const Arithmetic& each : kArithmetic) {
    if (target == each.target) return &each;
  }
  return nullptr;
}

bool torchart::is_true(const IValue& value) {
  return value.isTensor() ? value.toTensor().is_nonzero() : real_of(value) != 0;
}

Step torchart::arithmetic_step(const GraphNode& node) {
  const Arithmetic* found = arithmetic_named(node.target);
  if (found == nullptr) return nullptr;
  if (node.arguments.size() != found->argument_count) fail(node.target + " has other arguments");
  return [compute = found->compute](Stack& stack) { stack = Stack(1, compute(stack)); };
}
