#include "Frontend/Notation/Operators.h"

namespace sparsa::notation {

using enum Typing;

static constexpr Operator kOperators[] = {
    {"+", 2, Arithmetic, true, "arith.addf", "arith.addi", "complex.add"},
    {"-", 2, Arithmetic, true, "arith.subf", "arith.subi", "complex.sub"},
    {"*", 2, Arithmetic, true, "arith.mulf", "arith.muli", "complex.mul"},
    {"/", 2, Fractional, false, "arith.divf", nullptr, "complex.div"},
    {"^", 2, Fractional, false, "math.powf", nullptr, "complex.pow"},
    {"neg", 1, Arithmetic, true, "arith.negf", "arith.subi", "complex.neg"},

    {"<", 2, Comparison, true, "arith.cmpf olt,", "arith.cmpi slt,", nullptr},
    {">", 2, Comparison, true, "arith.cmpf ogt,", "arith.cmpi sgt,", nullptr},
    {"<=", 2, Comparison, false, "arith.cmpf ole,", "arith.cmpi sle,", nullptr},
    {">=", 2, Comparison, false, "arith.cmpf oge,", "arith.cmpi sge,", nullptr},
    {"==", 2, Comparison, false, "arith.cmpf oeq,", "arith.cmpi eq,", "complex.eq"},
    {"!=", 2, Comparison, true, "arith.cmpf une,", "arith.cmpi ne,", "complex.neq"},
    {"and", 2, Logic, true, nullptr, "arith.andi", nullptr},
    {"or", 2, Logic, true, nullptr, "arith.ori", nullptr},
    {"not", 1, Logic, false, nullptr, "arith.cmpi eq,", nullptr},
    {"where", 3, Choice, true, "arith.select", "arith.select", "arith.select"},

    {"min", 2, Arithmetic, true, "arith.minimumf", "arith.minsi", nullptr},
    {"max", 2, Arithmetic, true, "arith.maximumf", "arith.maxsi", nullptr},
    {"abs", 1, Magnitude, true, "math.absf", "math.absi", "complex.abs"},
    {"real", 1, Magnitude, true, "", "", "complex.re"},
    {"imag", 1, Magnitude, true, "", "", "complex.im"},
    {"conj", 1, Arithmetic, true, "", "", "complex.conj"},
    {"floor", 1, Arithmetic, true, "math.floor", "", nullptr},
    {"ceil", 1, Arithmetic, true, "math.ceil", "", nullptr},
    {"round", 1, Arithmetic, true, "math.roundeven", "", nullptr},
    {"trunc", 1, Arithmetic, true, "math.trunc", "", nullptr},

    {"sqrt", 1, Fractional, true, "math.sqrt", nullptr, "complex.sqrt"},
    {"rsqrt", 1, Fractional, false, "math.rsqrt", nullptr, "complex.rsqrt"},
    {"cbrt", 1, Fractional, true, "math.cbrt", nullptr, nullptr},
    {"exp", 1, Fractional, false, "math.exp", nullptr, "complex.exp"},
    {"exp2", 1, Fractional, false, "math.exp2", nullptr, nullptr},
    {"expm1", 1, Fractional, true, "math.expm1", nullptr, "complex.expm1"},
    {"log", 1, Fractional, false, "math.log", nullptr, "complex.log"},
    {"log2", 1, Fractional, false, "math.log2", nullptr, nullptr},
    {"log10", 1, Fractional, false, "math.log10", nullptr, nullptr},
    {"log1p", 1, Fractional, true, "math.log1p", nullptr, "complex.log1p"},
    {"sin", 1, Fractional, true, "math.sin", nullptr, "complex.sin"},
    {"cos", 1, Fractional, false, "math.cos", nullptr, "complex.cos"},
    {"tan", 1, Fractional, true, "math.tan", nullptr, "complex.tan"},
    {"asin", 1, Fractional, true, "math.asin", nullptr, nullptr},
    {"acos", 1, Fractional, false, "math.acos", nullptr, nullptr},
    {"atan", 1, Fractional, true, "math.atan", nullptr, nullptr},
    {"atan2", 2, Fractional, false, "math.atan2", nullptr, nullptr},
    {"sinh", 1, Fractional, true, "math.sinh", nullptr, nullptr},
    {"cosh", 1, Fractional, false, "math.cosh", nullptr, nullptr},
    {"tanh", 1, Fractional, true, "math.tanh", nullptr, "complex.tanh"},
    {"erf", 1, Fractional, true, "math.erf", nullptr, nullptr},
};

const Operator *findOperator(std::string_view name) {
  for (const Operator &op : kOperators)
    if (op.is(name))
      return &op;
  return nullptr;
}

const Operator *findReducer(std::string_view name) {
  if (name == "sum" || name == "prod")
    return findOperator(name == "sum" ? "+" : "*");
  if (name == "min" || name == "max" || name == "and" || name == "or")
    return findOperator(name);
  return nullptr;
}

bool isAdditive(const Operator &reducer) { return reducer.is("+") || reducer.is("or"); }

} // namespace sparsa::notation
