#include "cuda/KernelText.h"

#include <map>
#include <mutex>
#include <stdexcept>

namespace sparsa::cuda {

const char *moduleOf(std::string_view ptx, const std::string &kernel) {
  static std::mutex mutex;
  // Never destroyed, since the driver's modules are known by the address of their text.
  static auto *const modules = new std::map<std::string, std::string>;
  std::scoped_lock lock(mutex);
  std::string &module = (*modules)[kernel];
  if (module.empty()) {
    const std::string opening = ".visible .entry ";
    size_t begin = ptx.find(opening + kernel + "(");
    if (begin == std::string_view::npos)
      throw std::logic_error("there is no GPU kernel " + kernel);
    module = ptx.substr(0, ptx.find(opening));
    module += ptx.substr(begin, ptx.find(opening, begin + 1) - begin);
  }
  return module.c_str();
}

} // namespace sparsa::cuda
