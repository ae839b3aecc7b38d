#include "Frontend/Notation/Lexer.h"

#include "Frontend/Notation/Syntax.h"
#include "llvm/ADT/StringExtras.h"

using llvm::isAlnum;
using llvm::isDigit;

namespace sparsa::notation {

char Lexer::peek(size_t ahead) const {
  return position + ahead < text.size() ? text[position + ahead] : '\0';
}

void Lexer::skipSpace() {
  size_t firstBreak = text.npos;
  while (true) {
    if (peek() == '#')
      position = std::min(text.find('\n', position), text.size());
    if (!llvm::isSpace(peek()))
      break;
    if (peek() == '\n')
      firstBreak = std::min(firstBreak, position);
    ++position;
  }
  bool continues = !couldEnd || openBrackets != 0 || llvm::StringRef("+-*/^<>=").contains(peek());
  if (firstBreak != text.npos && !continues)
    position = firstBreak;
}

/// Takes letters too, so that `2x` is one malformed number.
void Lexer::skipNumber() {
  while (isAlnum(peek()) || peek() == '.') {
    bool isSignedExponent = llvm::toLower(peek()) == 'e' && (peek(1) == '+' || peek(1) == '-');
    position += isSignedExponent ? 2 : 1;
  }
}

/// Why no token starts at `rest`.
static std::string describeStray(llvm::StringRef rest) {
  static constexpr std::pair<const char *, const char *> kSpellings[] = {
      {"**", "^"}, {"&", "and"}, {"|", "or"}, {"!", "not"}};
  if (rest.starts_with("@"))
    return "'@' has no meaning in index notation; write '*' and the indices, as in A(i,j) * x(j)";
  for (auto [foreign, ours] : kSpellings)
    if (rest.starts_with(foreign))
      return std::string("'") + foreign + "' has no meaning in index notation; write '" + ours +
             "'";
  if (!llvm::isPrint(rest.front()))
    return "only ASCII letters, digits and operators may be used here";
  return std::string("'") + rest.front() + "' has no meaning in index notation";
}

Token::Kind Lexer::skipToken() {
  if (position == text.size())
    return Token::End;
  char first = peek();
  if (isDigit(first) || (first == '.' && isDigit(peek(1)))) {
    skipNumber();
    return Token::Number;
  }
  if (isAlnum(first) || first == '_') {
    while (isAlnum(peek()) || peek() == '_')
      ++position;
    return Token::Name;
  }
  if (first == ';' || first == '\n') {
    ++position;
    return Token::Separator;
  }
  if (peek(1) == '=' && llvm::StringRef("+<>=!").contains(first))
    position += 2;
  else if (llvm::StringRef("+-*/^<>=()[],").contains(first) && !(first == '*' && peek(1) == '*'))
    ++position;
  else
    failAt(text, position, describeStray(text.substr(position)));
  return Token::Symbol;
}

Token Lexer::next() {
  skipSpace();
  size_t start = position;
  Token::Kind kind = skipToken();
  std::string_view spelling = text.substr(start, position - start);
  bool closes = spelling == ")" || spelling == "]";
  openBrackets += static_cast<int>(spelling == "(" || spelling == "[") - static_cast<int>(closes);
  couldEnd = closes || kind == Token::Number ||
             (kind == Token::Name && spelling != "and" && spelling != "or" && spelling != "not");
  return {kind, spelling, start};
}

} // namespace sparsa::notation
