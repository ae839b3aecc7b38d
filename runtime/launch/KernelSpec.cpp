#include "sparsa/Runtime/KernelSpec.h"

#include "sparsa/Runtime/Error.h"

#include <nlohmann/json.hpp>

namespace sparsa {

// A field that an earlier compiler did not write keeps its default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Parameter, source, tensor, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AffineStep, kind, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SizeCheck, tensor, number, expression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EntrySpec, phase, name, slot, parameters, block,
                                                sharedBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SpreadLoop, variable, vector)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CarrySpec, bytes, loops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(VariantSpec, description, items, loops, guide,
                                                merged, repeatsOuterLoops, lanes, grain, block,
                                                evenRows, minRow, slice, minUses, flat, direct,
                                                spreadLoops, partLoops, carries, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RoutineSpec, kind, leftTransposed, rightTransposed,
                                                resultTransposed, added, multiplied, hasBias,
                                                activation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelSpec, version, name, number, device,
                                                resultKind, resultType, resultFormat, zeroed,
                                                firstWorkspaceLevel, keyDimension, transposed,
                                                transposedFormat, tensorNames, firstExtent, blocks,
                                                denseIndices, checks, variants, routine)

const EntrySpec *VariantSpec::find(Phase phase) const {
  for (const EntrySpec &entry : entries)
    if (entry.phase == phase)
      return &entry;
  return nullptr;
}

std::string KernelSpec::serialize() const {
  return nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

KernelSpec KernelSpec::parse(const char *text) {
  nlohmann::json parsed = nlohmann::json::parse(text);
  if (parsed.at("version") > kVersion)
    throw Error("the program was compiled for a later Sparsa runtime; upgrade the runtime");
  return parsed.get<KernelSpec>();
}

} // namespace sparsa
