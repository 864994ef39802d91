// Working out sizes, for a graph's nodes, an exported program's conditions and a package's inputs.
#pragma once

#include <map>
#include <string>

#include "marshalling.h"

namespace torchart {

// One of Python's operations on numbers, under the name that a graph gives it.
struct Arithmetic {
  const char* target;
  size_t argument_count;
  c10::IValue (*compute)(const Stack&);
};

// Null if there is none.
const Arithmetic* arithmetic_named(const std::string& target);

using KnownSizes = std::map<std::string, c10::IValue>;

// A formula is Python, with SymPy's functions. Its value is None if it needs a name that is not
// known. It fails for text that is no such formula.
c10::IValue value_of_formula(const std::string& formula, const KnownSizes& known);

}  // namespace torchart
