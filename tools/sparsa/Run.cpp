#include "Job.h"
#include "Print.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace sparsa::tool {

std::string readText(const std::string &path, const std::string &expected) {
  std::ostringstream text;
  if (path == "-") {
    text << std::cin.rdbuf();
    return text.str();
  }
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw Error(path + ": cannot be read: " + std::strerror(errno));
  if (std::filesystem::is_directory(path))
    throw Error(path + ": is a folder; give " + expected);
  text << file.rdbuf();
  return text.str();
}

Job loadProgram(const JobOptions &options) {
  const std::string &path = options.program;
  return {{readText(path, "an MLIR file"), path == "-" ? "<stdin>" : path, options.entry}};
}

void runCommand(const JobOptions &options) {
  if (!namesMlirFile(options))
    throw UsageError("run takes an MLIR file; for index notation, use 'sparsa eval'");
  std::vector<Tensor> results = execute(loadProgram(options), options, /*mayRepeat=*/false);
  for (size_t i = 0; i < results.size(); ++i)
    print(std::cout, results.size() == 1 ? "result" : "result " + std::to_string(i), results[i]);
}

} // namespace sparsa::tool
