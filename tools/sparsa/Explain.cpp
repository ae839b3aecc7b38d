#include "Job.h"

#include <iostream>

namespace sparsa::tool {

void explainCommand(const JobOptions &options) {
  bool isMlir = namesMlirFile(options);
  checkWithoutRunning(options, isMlir);
  if (!options.savedPlan.empty())
    throw UsageError("--save-plan writes the schedules that ran, so it is for run and eval");
  if (!options.output.empty())
    std::cerr << "note: explain writes no file; redirect its output to keep it\n";
  Job job = isMlir ? loadProgram(options) : loadExpression(Notation(notationOf(options)), options);
  std::cout << (options.emit ? emit(job.source, options.compile, *options.emit)
                             : explain(job.source, options.compile));
}

} // namespace sparsa::tool
