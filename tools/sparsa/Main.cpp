// The command line: its options, and the exit status.
#include "Job.h"
#include "sparsa/Runtime/Inspect.h"
#include "sparsa/Runtime/Locations.h"
#include "sparsa/Runtime/Threads.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

using namespace sparsa;
using namespace sparsa::tool;

/// Adds an option whose value is one of the names in `choices`.
template <typename Value, typename Target>
static void addChoice(CLI::App &command, const std::string &name, Target &target,
                      const std::vector<std::pair<std::string, Value>> &choices,
                      const std::string &help) {
  std::string names;
  for (const auto &choice : choices)
    names += (names.empty() ? "" : "|") + choice.first;
  auto choose = [=, &target](const std::string &text) {
    for (const auto &[choice, value] : choices)
      if (choice == text) {
        target = value;
        return;
      }
    throw UsageError(name + " cannot be '" + text + "'; use one of " + names);
  };
  command.add_option_function<std::string>(name, choose, help)->type_name(names);
}

static void addTypeOption(CLI::App &command, std::optional<ElementType> &type,
                          const std::string &help) {
  std::vector<std::pair<std::string, ElementType>> types;
  for (int code = 0; code <= static_cast<int>(ElementType::C128); ++code)
    types.emplace_back(toString(static_cast<ElementType>(code)), static_cast<ElementType>(code));
  addChoice(command, "--dtype", type, types, help);
}

/// An unset shell variable should not turn into no option at all.
static std::string hasName(const std::string &path) {
  return path.empty() ? "the file's name is empty" : "";
}

static void addThreadsOption(CLI::App &command) {
  command
      .add_option_function<unsigned>("--threads", setThreadCount, "CPU threads (default all cores)")
      ->check(CLI::Range(1, 1024).description(""));
}

static void addCompileOptions(CLI::App &command, JobOptions &job) {
  addChoice<Device>(command, "--target", job.compile.target,
                    {{"cpu", Device::Cpu}, {"cuda", Device::Cuda}},
                    "Where kernels run (default cpu)");
  command.add_option("--chip", job.compile.chip,
                     "Compile for this GPU (sm_90) or CPU (haswell), not the one present");
  addChoice<Provider>(command, "--provider", job.compile.provider,
                      {{"auto", Provider::Auto},
                       {"generated", Provider::Generated},
                       {"tuned", Provider::Tuned},
                       {"vendor", Provider::Vendor}},
                      "Whose kernels to use (default auto)");
  auto addPlan = [&](const std::string &path) {
    job.compile.schedule.insert(0, readText(path, "a plan") + "\n");
  };
  command.add_option("--schedule", job.compile.schedule,
                     "Override the planner, as in cut=position,combine=carry");
  command.add_option_function<std::string>("--plan", addPlan, "Follow this saved plan")
      ->type_name("FILE")
      ->check(hasName, "");
  command.add_flag("--deterministic", job.compile.deterministic, "Give the same bits on every run");
}

static void addRunOptions(CLI::App &command, JobOptions &job) {
  addCompileOptions(command, job);
  addThreadsOption(command);
  command.add_flag("--time", job.time, "Report compile, prepare and run time on standard error");
  auto tune = [&](double seconds) { job.compile.tuningSeconds = seconds; };
  CLI::Option *budget =
      command.add_option_function<double>("--tune-seconds", tune, "For each kernel (default 5)")
          ->check(CLI::PositiveNumber.description(""));
  command.add_flag_callback(
      "--tune",
      [=] {
        if (budget->empty())
          tune(CompileOptions::kUsualTuningSeconds);
      },
      "Time each kernel's schedules on its operands, and remember the fastest");
  command.add_option("--save-plan", job.savedPlan, "Write the schedules that ran; - prints them")
      ->type_name("FILE")
      ->check(hasName, "");
}

static void addEntryOption(CLI::App &command, JobOptions &job) {
  command.add_option("--entry", job.entry, "The function to call (default main, else entry)");
}

static void addOperandTypeOptions(CLI::App &command, JobOptions &job) {
  command
      .add_option("--format", job.formats,
                  "dense, csr, csc, coo, dcsr, dcsc, csf, bsr:RxC, N:M or an MLIR encoding")
      ->type_name("NAME=FORMAT")
      ->allow_extra_args(false);
  command.add_option("--size", job.sizes, "The size of an index that no file fixes")
      ->type_name("INDEX=N")
      ->allow_extra_args(false);
  addTypeOption(command, job.type, "The value type of all operands");
  addChoice<unsigned>(command, "--index-width", job.indexWidth, {{"32", 32}, {"64", 64}},
                      "Bits of positions and coordinates (default the narrowest that fits)");
}

static void addExpressionOptions(CLI::App &command, JobOptions &job) {
  command.add_option("operands", job.operands, "NAME=FILE, NAME=ones, NAME=random or NAME=NUMBER");
  command.add_option("-o,--output", job.output, "Write the result to this file")
      ->check(hasName, "");
  addOperandTypeOptions(command, job);
  command.add_option("--seed", job.seed, "Of the random operands (default 0)")
      ->check(CLI::NonNegativeNumber.description(""));
}

static void addJobCommands(CLI::App &app, JobOptions &job) {
  CLI::App &run = *app.add_subcommand("run", "Compile and run an MLIR program");
  run.add_option("program", job.program, "An MLIR file, or - for standard input")->required();
  addEntryOption(run, job);
  addRunOptions(run, job);
  run.callback([&] { runCommand(job); });

  CLI::App &eval = *app.add_subcommand("eval", "Evaluate index notation on files");
  eval.add_option("expression", job.program, "Such as 'y(i) = A(i,j) * x(j)', or a .txt file of it")
      ->required();
  addExpressionOptions(eval, job);
  addRunOptions(eval, job);
  eval.callback([&] { evalCommand(job); });

  CLI::App &explain = *app.add_subcommand("explain", "Show how run or eval would compute");
  explain.add_option("program", job.program, "An MLIR file, index notation, or a .txt file of it")
      ->required();
  addEntryOption(explain, job);
  addExpressionOptions(explain, job);
  explain.get_option("--output")->description("As for eval, but nothing is written");
  addRunOptions(explain, job);
  addChoice<Stage>(explain, "--emit", job.emit,
                   {{"linalg", Stage::Linalg},
                    {"plan", Stage::Plan},
                    {"iter", Stage::Iter},
                    {"loops", Stage::Loops},
                    {"llvm", Stage::Llvm},
                    {"asm", Stage::Asm},
                    {"ptx", Stage::Ptx}},
                   "Print the program after this stage");
  explain.callback([&] { explainCommand(job); });
}

static void addCompileCommand(CLI::App &app, JobOptions &job) {
  CLI::App &compile = *app.add_subcommand("compile", "Write a shared library and its C header");
  compile.add_option("program", job.program, "An MLIR file, index notation, or a .txt file of it")
      ->required();
  compile.add_option("operands", job.operands, "NAME=FILE: take this file's format and value type");
  compile.add_option("-o,--output", job.output, "The library, such as libprog.so")
      ->required()
      ->check(hasName, "");
  compile.add_option("--header", job.header, "The header (default prog.h, beside libprog.so)")
      ->check(hasName, "");
  compile.add_option_function<std::string>(
      "--name", [&](const std::string &name) { job.function = name; },
      "The C function's name (default prog, for libprog.so)");
  addEntryOption(compile, job);
  addOperandTypeOptions(compile, job);
  compile.get_option("--size")->description("Compile this size in; the others stay open");
  compile.get_option("--index-width")
      ->description("Bits of positions and coordinates (default 32)");
  addCompileOptions(compile, job);
  compile.callback([&] { compileCommand(job); });
}

static void addFileCommands(CLI::App &app, FileOptions &file) {
  auto add = [&](const std::string &name, const std::string &help,
                 void (*run)(const FileOptions &)) -> CLI::App & {
    CLI::App &command = *app.add_subcommand(name, help);
    command
        .add_option("file", file.input,
                    ".mtx, .tns, .npy, .npz, .smtx, .rb, .rua and its kin, or any of them .gz")
        ->required();
    addThreadsOption(command);
    return *command.callback([run, &file] { run(file); });
  };

  CLI::App &convert = add("convert", "Write a file again as another kind", convertCommand);
  convert.add_option("output,-o,--output", file.output, "Its extension names the kind")->required();
  addChoice<std::string>(convert, "--format", file.format,
                         {{"dense", "dense"}, {"coo", "coo"}, {"csr", "csr"}, {"csc", "csc"}},
                         "The form, where the kind of file has several");
  addTypeOption(convert, file.type, "The value type (default the file's own)");

  CLI::App &info = add("info", "Show a file's shape, entries, type and row lengths", infoCommand);
  info.add_flag("--json", file.json, "Print one JSON object");

  CLI::App &spy = add("spy", "Draw where a file has entries", spyCommand);
  spy.add_option("-o,--output", file.output, "Write a PNG file, and not text")->check(hasName, "");
  spy.add_option("--size", file.size,
                 "The longer side, in pixels (default 1024) or characters (64)")
      ->check(CLI::Range(1U, kMaxPictureSize).description(""));
}

static checkpoint::AxisRule parseAxisRule(const std::string &text) {
  size_t equals = text.rfind('=');
  std::string axis = text.substr(equals + 1);
  if (axis != "0" && axis != "1")
    throw UsageError("--axis cannot be '" + text + "'; use 0, 1, GLOB=0 or GLOB=1");
  return {equals == std::string::npos ? "*" : text.substr(0, equals), axis == "1" ? 1U : 0U};
}

static void addPatternOptions(CLI::App &command, checkpoint::PruneOptions &pruning) {
  auto setPattern = [&](const std::string &text) {
    try {
      pruning.pattern = nm::NmPattern::parse(text);
    } catch (const Error &error) {
      throw UsageError(std::string("--pattern: ") + error.what());
    }
  };
  command
      .add_option_function<std::string>("--pattern", setPattern,
                                        "At most N non-zero values in each group of M, as in 2:4")
      ->type_name("N:M")
      ->required();
  checkpoint::Selection &selection = pruning.selection;
  command
      .add_option("--include", selection.include,
                  "Take these matrices (default all float weights but embeddings and the head)")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--exclude", selection.exclude, "Skip these tensors")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  auto setAxes = [&](const std::vector<std::string> &rules) {
    std::ranges::transform(rules, std::back_inserter(selection.axes), parseAxisRule);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--axis", setAxes,
          "Groups run down columns (0) or along rows (1); default the input axis")
      ->type_name("[GLOB=]0|1")
      ->allow_extra_args(false);
}

static void addCheckpointCommands(CLI::App &app, CheckpointOptions &options) {
  auto add = [&](const std::string &name, const std::string &help,
                 void (*run)(const CheckpointOptions &)) -> CLI::App & {
    CLI::App &command = *app.add_subcommand(name, help);
    command.add_option("file", options.input, "A .safetensors file, an index, or a model's folder")
        ->required()
        ->check(hasName, "");
    if (run != checkCommand)
      command.add_option("-o,--output", options.output, "A .safetensors file, or a new folder")
          ->required()
          ->check(hasName, "");
    addChoice<Device>(command, "--target", options.device,
                      {{"cpu", Device::Cpu}, {"cuda", Device::Cuda}},
                      "Where the work runs (default cpu)");
    addThreadsOption(command);
    return *command.callback([run, &options] { run(options); });
  };

  CLI::App &prune = add("prune", "Prune a checkpoint's weights to N:M", pruneCommand);
  addPatternOptions(prune, options.pruning);
  addChoice<nm::PruneMethod>(prune, "--method", options.pruning.method,
                             {{"strip", nm::PruneMethod::Strip}, {"tile", nm::PruneMethod::Tile}},
                             "tile makes both axes 2:4 (default strip)");
  prune.add_flag("--packed", options.pruning.packed,
                 "Store only the kept values and their indices");
  CLI::App &check = add("check", "Check that a checkpoint or a matrix file is N:M", checkCommand);
  check.get_option("file")->description("A checkpoint, or a matrix file such as .mtx or .npy");
  addPatternOptions(check, options.pruning);
  add("unpack", "Make a packed checkpoint dense again", unpackCommand);
}

static int report(const std::string &message, int status) {
  std::cout.flush();
  std::cerr << "sparsa: " << message << "\n";
  return status;
}

/// Returns when the command has run, or help has been shown.
static void parseAndRun(int argc, char **argv) {
  CLI::App app("Sparsa, a sparse tensor compiler", "sparsa");
  app.set_version_flag("--version", "sparsa " SPARSA_VERSION);
  auto showPrefix = [] { throw CLI::CallForVersion(installPrefix(), 0); };
  app.add_flag_callback("--prefix", showPrefix,
                        "Print the folder that holds Sparsa's include and lib");
  app.require_subcommand(0, 1);
  JobOptions job;
  addJobCommands(app, job);
  addCompileCommand(app, job);
  FileOptions file;
  addFileCommands(app, file);
  CheckpointOptions checkpoints;
  addCheckpointCommands(app, checkpoints);
  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommands([&](CLI::App *command) { return command->check_name(argv[1]); }).empty())
    throw UsageError(std::string("there is no command '") + argv[1] + "'\n\n" + app.help());
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return;
  }
  if (app.get_subcommands().empty())
    throw UsageError("no command is given\n\n" + app.help());
}

int main(int argc, char **argv) {
  try {
    parseAndRun(argc, argv);
  } catch (const CLI::ParseError &error) {
    return report(std::string(error.what()) + "; see sparsa --help, or --help after the command",
                  2);
  } catch (const UsageError &error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc &) {
    return report("out of memory", 1);
  } catch (const std::exception &error) {
    return report(error.what(), 1);
  }
  if (!std::cout.flush() || std::ferror(stdout) != 0)
    return report("cannot write to standard output", 1);
  return 0;
}
