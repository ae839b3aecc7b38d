#include "Frontend/Notation/Lexer.h"
#include "Frontend/Notation/Syntax.h"
#include "sparsa/Runtime/Format.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

namespace sparsa::notation {

namespace {

enum Precedence : uint8_t { None, Or, And, Not, Comparison, Sum, Product, Sign, Power };

class Parser {
public:
  explicit Parser(std::string_view text) : text(text), lexer(text), token(lexer.next()) {}
  std::vector<Statement> parseStatements();

private:
  std::string_view text;
  Lexer lexer;
  Token token;
  unsigned nesting = 0;
  unsigned accesses = 0;

  Token take() { return std::exchange(token, lexer.next()); }
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling, const std::string &wanted);
  [[noreturn]] void failExpecting(const std::string &wanted) const;
  void checkDepth(unsigned depth, size_t offset) const;

  Statement parseStatement();
  Expr parseExpr(unsigned weakest = Or);
  Expr parsePrefixed();
  Expr parsePrimary();
  Expr parseNumber();
  Expr parseReduction(const Token &name);
  Expr parseCall(const Token &name);
  Expr parseAccess(const Token &name);
  Subscript parseSubscript();
  void parseSubscriptTerm(Subscript &subscript);
  int64_t parseSubscriptNumber();
};

} // namespace

static Precedence precedenceOf(std::string_view spelling) {
  if (spelling == "or" || spelling == "and")
    return spelling == "or" ? Or : And;
  if (spelling == "+" || spelling == "-")
    return Sum;
  if (spelling == "*" || spelling == "/")
    return Product;
  if (spelling == "^")
    return Power;
  const Operator *op = findOperator(spelling);
  return op && op->typing == Typing::Comparison ? Comparison : None;
}

static bool isReserved(std::string_view name) {
  return findOperator(name) || findReducer(name) || name == "stored" || name == "inf";
}

static std::string quoted(std::string_view spelling) {
  constexpr size_t kLongest = 40;
  return "'" + std::string(spelling.substr(0, kLongest)) + "'";
}

static unsigned depthOf(const Expr &expr) {
  unsigned deepest = 0;
  for (const Expr &operand : expr.operands)
    deepest = std::max(deepest, depthOf(operand));
  return deepest + 1;
}

bool Parser::accept(std::string_view spelling) {
  if (token.spelling != spelling)
    return false;
  take();
  return true;
}

void Parser::expect(std::string_view spelling, const std::string &wanted) {
  if (!accept(spelling))
    failExpecting(wanted);
}

void Parser::failExpecting(const std::string &wanted) const {
  std::string found = quoted(token.spelling);
  if (token.kind == Token::End || token.spelling == "\n")
    found = token.kind == Token::End ? "the end of the text" : "the end of the line";
  failAt(text, token.offset, "expected " + wanted + ", but found " + found);
}

void Parser::checkDepth(unsigned depth, size_t offset) const {
  if (depth > kMaxDepth)
    failAt(text, offset,
           "the expression nests more than " + std::to_string(kMaxDepth) +
               " deep; split it into several statements");
}

std::vector<Statement> Parser::parseStatements() {
  std::vector<Statement> statements;
  while (true) {
    while (token.kind == Token::Separator)
      take();
    if (token.kind == Token::End && !statements.empty())
      return statements;
    if (statements.size() == kMaxStatements)
      failAt(text, token.offset,
             "there are more than " + std::to_string(kMaxStatements) +
                 " statements; split them into several programs");
    statements.push_back(parseStatement());
    if (token.kind != Token::Separator && token.kind != Token::End)
      failExpecting("an operator or the end of the statement");
  }
}

Statement Parser::parseStatement() {
  if (token.kind != Token::Name)
    failExpecting("a statement such as 'y(i) = A(i,j) * x(j)'");
  Statement statement;
  accesses = 0;
  statement.target = parseAccess(take());
  statement.accumulates = accept("+=");
  if (!statement.accumulates)
    expect("=", "'=' or '+=' after the result, as in 'y(i) = A(i,j) * x(j)'");
  statement.value = parseExpr();
  return statement;
}

Expr Parser::parseExpr(unsigned weakest) {
  checkDepth(++nesting, token.offset);
  Expr left = parsePrefixed();
  unsigned depth = depthOf(left);
  checkDepth(depth, left.offset);
  while (precedenceOf(token.spelling) >= weakest) {
    Token symbol = take();
    Precedence precedence = precedenceOf(symbol.spelling);
    Expr right = parseExpr(precedence == Power ? Sign : precedence + 1);
    if (precedence == Comparison && precedenceOf(token.spelling) == Comparison)
      failAt(text, token.offset, "comparisons do not chain; join them with 'and'");
    depth = std::max(depth, depthOf(right)) + 1;
    checkDepth(depth, symbol.offset);
    left = makeNode(Expr::Apply, findOperator(symbol.spelling), symbol.offset, std::move(left),
                    std::move(right));
  }
  --nesting;
  return left;
}

Expr Parser::parsePrefixed() {
  size_t offset = token.offset;
  if (accept("not"))
    return makeNode(Expr::Apply, findOperator("not"), offset, parseExpr(Not));
  if (accept("+"))
    return parseExpr(Sign);
  if (!accept("-"))
    return parsePrimary();
  Expr operand = parseExpr(Sign);
  if (operand.kind != Expr::Number)
    return makeNode(Expr::Apply, findOperator("neg"), offset, std::move(operand));
  operand.number = -operand.number;
  if (operand.integer)
    operand.integer = -*operand.integer;
  return operand;
}

Expr Parser::parsePrimary() {
  if (token.kind == Token::Number)
    return parseNumber();
  if (accept("(")) {
    Expr inner = parseExpr();
    expect(")", "an operator or ')'");
    return inner;
  }
  if (token.kind != Token::Name)
    failExpecting("a tensor, a number or '('");
  Token name = take();
  if (name.spelling == "inf")
    return {.offset = name.offset, .number = std::numeric_limits<double>::infinity()};
  if (token.spelling == "[")
    return parseReduction(name);
  if (token.spelling == "(" && isReserved(name.spelling))
    return parseCall(name);
  return parseAccess(name);
}

Expr Parser::parseNumber() {
  Token number = take();
  const char *begin = number.spelling.data();
  const char *end = begin + number.spelling.size();
  Expr expr{.offset = number.offset};
  auto [stop, error] = std::from_chars(begin, end, expr.number);
  if (stop != end)
    failAt(text, number.offset, quoted(number.spelling) + " is not a number; a product needs '*'");
  if (error != std::errc())
    failAt(text, number.offset, quoted(number.spelling) + " is outside the range of f64");
  int64_t integer = 0;
  auto [integerStop, integerError] = std::from_chars(begin, end, integer);
  if (integerStop == end && integerError == std::errc())
    expr.integer = integer;
  return expr;
}

Expr Parser::parseReduction(const Token &name) {
  const Operator *reducer = findReducer(name.spelling);
  if (!reducer)
    failAt(text, token.offset,
           "subscripts go in round brackets; square ones follow only sum, prod, min, max, and, or");
  take();
  std::vector<Subscript> indices;
  do {
    indices.push_back(parseSubscript());
  } while (accept(","));
  expect("]", "',' or ']'");
  expect("(", "'(' and the terms to reduce");
  Expr reduction = makeNode(Expr::Reduce, reducer, name.offset, parseExpr());
  expect(")", "an operator or ')'");
  reduction.subscripts = std::move(indices);
  return reduction;
}

Expr Parser::parseCall(const Token &name) {
  const Operator *op = findOperator(name.spelling);
  bool isStored = name.spelling == "stored";
  if (!op && !isStored)
    failAt(text, token.offset,
           "name the indices to reduce, as in " + std::string(name.spelling) + "[j](A(i,j))");
  unsigned arity = isStored ? 2 : op->arity;
  Expr call{.kind = isStored ? Expr::Stored : Expr::Apply, .offset = name.offset, .op = op};
  take();
  do {
    call.operands.push_back(parseExpr());
  } while (accept(","));
  expect(")", "an operator, ',' or ')'");
  if (call.operands.size() != arity)
    failAt(text, name.offset,
           quoted(name.spelling) + " takes " + std::to_string(arity) +
               (arity == 1 ? " argument" : " arguments") + ", but is given " +
               std::to_string(call.operands.size()) +
               (findReducer(name.spelling)
                    ? "; to reduce, write " + std::string(name.spelling) + "[j](...)"
                    : ""));
  return call;
}

Expr Parser::parseAccess(const Token &name) {
  if (isReserved(name.spelling))
    failAt(text, name.offset,
           quoted(name.spelling) + " is a word of the notation; give the tensor another name");
  if (accesses++ > kMaxAccessesPerStatement)
    failAt(text, name.offset,
           "the statement has more than " + std::to_string(kMaxAccessesPerStatement) +
               " operands; split it into several statements");
  Expr access{.kind = Expr::Access, .offset = name.offset, .name = std::string(name.spelling)};
  if (!accept("(") || accept(")"))
    return access;
  do {
    if (access.subscripts.size() == kMaxOrder)
      failAt(text, token.offset,
             "a tensor has at most " + std::to_string(kMaxOrder) + " dimensions");
    access.subscripts.push_back(parseSubscript());
    if (token.spelling == "(")
      failAt(text, name.offset,
             "there is no function " + quoted(name.spelling) +
                 ", and a tensor's subscripts hold only indices and integers");
  } while (accept(","));
  expect(")", "',' or ')'");
  return access;
}

Subscript Parser::parseSubscript() {
  Subscript subscript{.offset = token.offset};
  do {
    parseSubscriptTerm(subscript);
  } while (accept("+"));
  if (token.spelling == "-")
    failAt(text, token.offset,
           "a subscript only adds, since every index starts at 0; shift the index instead");
  return subscript;
}

void Parser::parseSubscriptTerm(Subscript &subscript) {
  size_t offset = token.offset;
  Subscript::Term term;
  bool startsWithNumber = token.kind == Token::Number;
  if (startsWithNumber) {
    term.factor = parseSubscriptNumber();
    if (!accept("*")) {
      if (__builtin_add_overflow(subscript.constant, term.factor, &subscript.constant))
        failAt(text, offset, "the subscript does not fit in 64 bits");
      return;
    }
  }
  if (token.kind != Token::Name)
    failExpecting("an index or an integer");
  term.name = take().spelling;
  if (!startsWithNumber && accept("*"))
    term.factor = parseSubscriptNumber();
  if (term.factor == 0 || term.factor > std::numeric_limits<int32_t>::max())
    failAt(text, offset, "the factor of an index must be from 1 to 2147483647");
  if (std::ranges::count(subscript.terms, term.name, &Subscript::Term::name) != 0)
    failAt(text, offset, "the index is in this subscript twice; give it a factor, as in 2*i");
  if (subscript.terms.size() == kMaxIndicesPerStatement)
    failAt(text, offset, "the subscript has too many indices");
  subscript.terms.push_back(std::move(term));
}

int64_t Parser::parseSubscriptNumber() {
  if (token.kind != Token::Number)
    failExpecting("an integer, since indices cannot be multiplied together");
  Expr number = parseNumber();
  if (!number.integer)
    failAt(text, number.offset, "a number in a subscript must be an integer of at most 64 bits");
  return *number.integer;
}

Script parse(std::string text) {
  Script script{.text = std::move(text)};
  script.statements = Parser(script.text).parseStatements();
  return script;
}

} // namespace sparsa::notation
