#include "Job.h"
#include "Print.h"
#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/Files.h"

#include <iostream>

namespace sparsa::tool {

void evalCommand(const JobOptions &options) {
  // What can be refused is refused before the files are read.
  if (options.program.ends_with(".mlir"))
    throw UsageError("eval takes index notation; for an MLIR program, use 'sparsa run'");
  Notation notation(notationOf(options));
  if (!options.output.empty())
    checkWritable(options.output, notation.result().indices.size());
  if (options.compile.target == Device::Cuda)
    cuda::device();

  Tensor result = execute(loadExpression(notation, options), options, /*mayRepeat=*/true).front();
  if (options.output.empty())
    print(std::cout, notation.result().name, result);
  else
    writeTensor(options.output, result);
}

} // namespace sparsa::tool
