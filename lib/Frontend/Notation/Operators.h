// The operators and functions of index notation, as one table.
#pragma once

#include <cstdint>
#include <string_view>

namespace sparsa::notation {

/// How the types of an operator's operands give the type it computes in.
enum class Typing : uint8_t {
  /// The operands' common type; truth values count as integers.
  Arithmetic,
  /// As Arithmetic, but the result of a complex operand is real.
  Magnitude,
  /// As Arithmetic, but integers become f64.
  Fractional,
  /// As Arithmetic, with a truth value as the result.
  Comparison,
  /// Takes and gives truth values.
  Logic,
  /// A truth value, then operands as for Arithmetic.
  Choice,
};

struct Operator {
  std::string_view name;
  unsigned arity;
  Typing typing;
  /// Whether the result is zero when all operands are.
  bool keepsZero;
  /// The MLIR operation for each kind of type. Empty: it needs none. Null: there is none.
  const char *onFloat;
  const char *onInteger;
  const char *onComplex;

  bool is(std::string_view other) const { return name == other; }
};

/// Null if there is none. Unary minus is "neg".
const Operator *findOperator(std::string_view name);

/// The operator that `name[i](...)` combines its terms with. Null if there is none.
const Operator *findReducer(std::string_view name);

/// Whether an absent term, taken as zero, leaves a reduction by `reducer` unchanged.
bool isAdditive(const Operator &reducer);

} // namespace sparsa::notation
