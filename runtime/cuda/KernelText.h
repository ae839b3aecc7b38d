#pragma once

#include <string>
#include <string_view>

namespace sparsa::cuda {

/// A PTX module that holds one kernel of `ptx` alone, since the driver compiles all of a module.
/// The kernel must call no function, and its name be unique in the runtime. The text lasts as long
/// as the process.
const char *moduleOf(std::string_view ptx, const std::string &kernel);

} // namespace sparsa::cuda
