#include "Frontend/Notation/ScalarPrinter.h"

#include "Frontend/Notation/Types.h"

#include <charconv>
#include <cmath>
#include <limits>

namespace sparsa::notation {

using Value = ScalarPrinter::Value;

std::string mlirNameOf(ElementType type) {
  std::string name(toString(realType(type)));
  return isComplex(type) ? "complex<" + name + ">" : name;
}

void ScalarPrinter::line(const std::string &contents) {
  text += std::string(size_t{2} * indentation, ' ') + contents + "\n";
}

std::string ScalarPrinter::define(const std::string &definition) {
  std::string name = "%" + std::to_string(nextName++);
  line(name + " = " + definition);
  return name;
}

/// `type` is f32 or f64.
static std::string floatLiteral(double value, ElementType type) {
  if (std::isinf(value))
    return std::string(value < 0 ? "0xFF" : "0x7F") +
           (type == ElementType::F32 ? "800000" : "F0000000000000");
  char buffer[32];
  std::string digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  if (digits.find('.') == std::string::npos)
    digits.insert(std::min(digits.find('e'), digits.size()), ".0");
  return digits;
}

Value ScalarPrinter::constant(const Expr &number, ElementType type) {
  std::string suffix = " : " + mlirNameOf(type);
  if (type == ElementType::I1)
    return {define(number.number != 0 ? "arith.constant true" : "arith.constant false"), type};
  if (isComplex(type)) {
    std::string part = " : " + mlirNameOf(realType(type));
    return {define("complex.constant [" + floatLiteral(number.number, realType(type)) + part +
                   ", 0.0" + part + "]" + suffix),
            type};
  }
  std::string literal = isFloat(type) ? floatLiteral(number.number, type)
                                      : std::to_string(number.integer.value_or(0));
  return {define("arith.constant " + literal + suffix), type};
}

Value ScalarPrinter::zero(ElementType type) { return constant({.integer = 0}, type); }

Value ScalarPrinter::identityOf(const Operator &reducer, ElementType type) {
  if (isAdditive(reducer))
    return zero(type);
  if (reducer.is("*") || reducer.is("and"))
    return constant({.number = 1, .integer = 1}, type);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  int64_t largest = std::numeric_limits<int64_t>::max() >> (64 - 8 * byteSize(type));
  return constant(reducer.is("min") ? Expr{.number = kInfinity, .integer = largest}
                                    : Expr{.number = -kInfinity, .integer = -largest - 1},
                  type);
}

static const char *castBetween(ElementType from, ElementType to) {
  if (from == ElementType::I1)
    return isFloat(to) ? "arith.uitofp" : "arith.extui";
  bool widens = byteSize(to) > byteSize(from);
  if (isFloat(from))
    return widens ? "arith.extf" : "arith.truncf";
  if (isFloat(to))
    return "arith.sitofp";
  return widens ? "arith.extsi" : "arith.trunci";
}

Value ScalarPrinter::convert(const Value &value, ElementType type) {
  if (value.type == type)
    return value;
  if (type == ElementType::I1) {
    Value wide = convert(value, workingType(value.type));
    return apply(*findOperator("!="), std::array{wide, zero(wide.type)}, type);
  }
  if (isComplex(type)) {
    auto partOf = [&](std::string_view name) {
      return convert(apply(*findOperator(name), {&value, 1}, realType(value.type)), realType(type));
    };
    Value real = partOf("real");
    Value imaginary = isComplex(value.type) ? partOf("imag") : zero(realType(type));
    return {
        define("complex.create " + real.name + ", " + imaginary.name + " : " + mlirNameOf(type)),
        type};
  }
  return {define(std::string(castBetween(value.type, type)) + " " + value.name + " : " +
                 mlirNameOf(value.type) + " to " + mlirNameOf(type)),
          type};
}

Value ScalarPrinter::apply(const Operator &op, std::span<const Value> operands,
                           ElementType resultType) {
  ElementType type = operands.back().type;
  std::string operation = operationFor(op, type);
  // A plain zero would be present everywhere, and fill a sparse result.
  if (op.is("imag") && isFloat(type)) {
    ElementType pair = type == ElementType::F64 ? ElementType::C128 : ElementType::C64;
    return apply(op, std::array{convert(operands[0], pair)}, resultType);
  }
  if (op.is("imag") && !isComplex(type))
    return apply(*findOperator("-"), std::array{operands[0], operands[0]}, resultType);
  if (operation.empty())
    return operands[0];
  // MLIR negates an integer or a truth value only as an operation on it and zero.
  bool needsZero = (op.is("neg") || op.is("not")) && !isFloat(type) && !isComplex(type);
  std::string arguments = needsZero ? zero(type).name : "";
  for (const Value &operand : operands)
    arguments += (arguments.empty() ? "" : ", ") + operand.name;
  // A product's factors have no order, so those without a summed index may leave the sum.
  if (op.is("*") && isFloat(type))
    arguments += " fastmath<reassoc>";
  return {define(operation + " " + arguments + " : " + mlirNameOf(type)), resultType};
}

} // namespace sparsa::notation
