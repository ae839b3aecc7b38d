#ifndef SPARSA_DIALECT_SPARSA
#define SPARSA_DIALECT_SPARSA

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Sparsa_Dialect : Dialect {
  let name = "sparsa";
  let summary = "Planned kernels and their launches";
  let cppNamespace = "::sparsa";
  let useDefaultAttributePrinterParser = 1;
}

class Sparsa_Attr<string name, string spelling> : AttrDef<Sparsa_Dialect, name> {
  let mnemonic = spelling;
  let assemblyFormat = "`<` struct(params) `>`";
}
class Sparsa_Op<string mnemonic, list<Trait> traits = []> : Op<Sparsa_Dialect, mnemonic, traits>;

def Sparsa_TargetAttr : Sparsa_Attr<"Target", "target"> {
  let summary = "What a module is compiled for";
  let description = [{
    Held by the module as `sparsa.target`. `name` is "cpu" or "cuda". `chip` and `features` are
    LLVM's. `schedule` overrides the planner's choices. `provider` is "auto", "generated",
    "tuned" or "vendor".
  }];
  let parameters = (ins
    StringRefParameter<>:$name,
    StringRefParameter<>:$chip,
    StringRefParameter<"", "\"\"">:$features,
    DefaultValuedParameter<"bool", "false">:$deterministic,
    StringRefParameter<"", "\"\"">:$schedule,
    StringRefParameter<"", "\"auto\"">:$provider);
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kAttributeName = "sparsa.target";
    /// That of the enclosing module; a CPU with AVX2 if it names none.
    static TargetAttr of(::mlir::Operation *op);
    bool isCuda() const { return getName() == "cuda"; }
  }];
}

class Sparsa_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::sparsa";
}

def Sparsa_Combiner : Sparsa_Enum<"Combiner", "an associative and commutative operation", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Mul", 1, "mul">,
  I32EnumAttrCase<"And", 2, "and">, I32EnumAttrCase<"Or", 3, "or">,
  I32EnumAttrCase<"Xor", 4, "xor">,
  I32EnumAttrCase<"MinS", 5, "minsi">, I32EnumAttrCase<"MaxS", 6, "maxsi">,
  I32EnumAttrCase<"MinU", 7, "minui">, I32EnumAttrCase<"MaxU", 8, "maxui">,
  I32EnumAttrCase<"Minimum", 9, "minimumf">, I32EnumAttrCase<"Maximum", 10, "maximumf">,
  I32EnumAttrCase<"MinNum", 11, "minnumf">, I32EnumAttrCase<"MaxNum", 12, "maxnumf">,
  I32EnumAttrCase<"ExpAdd", 13, "exp_add">]>;

def Sparsa_Store : Sparsa_Enum<"Store", "how a kernel's values reach its result", [
  I32EnumAttrCase<"Dense", 0, "dense">, I32EnumAttrCase<"Update", 1, "update">,
  I32EnumAttrCase<"Pattern", 2, "pattern">, I32EnumAttrCase<"Assemble", 3, "assemble">]>;

def Sparsa_Cut : Sparsa_Enum<"Cut", "where an iteration space is cut into parts", [
  I32EnumAttrCase<"Coordinate", 0, "coordinate">, I32EnumAttrCase<"Position", 1, "position">,
  I32EnumAttrCase<"MergePath", 2, "merge_path">]>;

def Sparsa_Unit : Sparsa_Enum<"Unit", "what runs a part", [
  I32EnumAttrCase<"Serial", 0, "serial">, I32EnumAttrCase<"Thread", 1, "thread">,
  I32EnumAttrCase<"Subwarp", 2, "subwarp">, I32EnumAttrCase<"Block", 3, "block">]>;

def Sparsa_Atomic : Sparsa_Enum<"Atomic", "a change to an integer that lanes share", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Or", 1, "or">,
  I32EnumAttrCase<"Claim", 2, "claim">]>;

def Sparsa_Combine : Sparsa_Enum<"Combine", "how parts share an output", [
  I32EnumAttrCase<"Exclusive", 0, "exclusive">, I32EnumAttrCase<"Carry", 1, "carry">,
  I32EnumAttrCase<"Atomic", 2, "atomic">]>;

def Sparsa_Spread : Sparsa_Enum<"Spread", "how a loop uses the lanes of a sub-warp", [
  I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Lanes", 1, "lanes">,
  I32EnumAttrCase<"Batch", 2, "batch">]>;

def Sparsa_Routine : Sparsa_Enum<"Routine", "a product that is not generated", [
  I32EnumAttrCase<"SparseDense", 0, "sparse_dense">, I32EnumAttrCase<"Sampled", 1, "sampled">,
  I32EnumAttrCase<"SparseSparse", 2, "sparse_sparse">, I32EnumAttrCase<"TwoFour", 3, "two_four">,
  I32EnumAttrCase<"DenseDense", 4, "dense_dense">, I32EnumAttrCase<"Tuned", 5, "tuned">,
  I32EnumAttrCase<"Faster", 6, "faster">, I32EnumAttrCase<"Blocks", 7, "blocks">,
  I32EnumAttrCase<"SampledBlocks", 8, "sampled_blocks">]>;

class Sparsa_Count<string default> : DefaultValuedParameter<"unsigned", default>;
def Sparsa_Variables : OptionalParameter<"::mlir::DenseI64ArrayAttr">;

def Sparsa_TileAttr : Sparsa_Attr<"Tile", "tile"> {
  let summary = "How the loops over one variable run inside a part";
  let description = [{
    Each step covers `unroll` vectors of `vector` iterations; a reduction keeps them apart and
    combines them at the end. With `spread = lanes`, the lanes of the sub-warp take vectors in turn.
    With `spread = batch`, lane n loads what iteration n of `unroll` needs and shares it, while
    another loop has the lanes. `prefetch` asks for the vectors of a later iteration ahead of time.
  }];
  let parameters = (ins "unsigned":$loop, DefaultValuedParameter<"Spread", "Spread::None">:$spread,
                        Sparsa_Count<"1">:$vector, Sparsa_Count<"1">:$unroll,
                        Sparsa_Count<"0">:$prefetch);
  let genVerifyDecl = 1;
}

def Sparsa_ScheduleAttr : Sparsa_Attr<"Schedule", "schedule"> {
  let summary = "One way to run a kernel";
  let description = [{
    A `coordinate` cut makes parts of ranges of the product of `loops`. A `position` cut makes a
    part of at most `grain` positions of the last of `loops`, within one iteration of the first. A
    `merge_path` cut makes parts of equal rows plus entries. `lanes` are the threads of a part and
    `block` those of a GPU block. Where `grain` is 0, the inspector chooses. A block that cuts by
    position takes one long part or several short ones, each with as many lanes as it keeps busy.

    With `slice`, a tensor that has been used `min_uses` times is copied into slices of so many rows
    of one length, which then run as one vector. `flat` walks a tensor's last two levels in one loop.
    A `direct` workspace has a place for every key, instead of a hash table. On a GPU it takes a
    block, and its `min_row` is of the root mean square, which must also repay the number of keys.

    The inspector takes a kernel's first schedule whose conditions hold: `even_rows`, that no row
    would unbalance a cut between rows; `min_row`, on the mean row length; that whole vectors fill
    each loop that is spread over lanes; if `flat`, that the last level's runs are short; and if
    `direct`, that the keys are few. It prefers a schedule whose slices are due.
  }];
  let parameters = (ins "Unit":$unit, DefaultValuedParameter<"Cut", "Cut::Coordinate">:$cut,
                        Sparsa_Variables:$loops,
                        DefaultValuedParameter<"Combine", "Combine::Exclusive">:$combine,
                        Sparsa_Count<"1">:$lanes, Sparsa_Count<"0">:$grain, Sparsa_Count<"0">:$block,
                        OptionalParameter<"::mlir::ArrayAttr">:$tiles,
                        DefaultValuedParameter<"bool", "false">:$even_rows,
                        Sparsa_Count<"0">:$min_row, Sparsa_Count<"0">:$slice,
                        Sparsa_Count<"0">:$min_uses, DefaultValuedParameter<"bool", "false">:$flat,
                        DefaultValuedParameter<"bool", "false">:$direct);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<int64_t> cutLoops() const;
    ::llvm::SmallVector<TileAttr> allTiles() const;
    /// Whether a part may be a piece of a row.
    bool cutsRows() const { return getCut() != Cut::Coordinate && cutLoops().size() == 2; }
    /// Whether `lanes` is only the most that a part can have.
    bool hasBins() const { return getUnit() == Unit::Block && getCut() == Cut::Position; }
    /// Null if loops over `variable` run plainly.
    TileAttr tileOf(unsigned variable) const;
  }];
}

def Sparsa_Schedules : TypedArrayAttrBase<Sparsa_ScheduleAttr, "schedules">;

def Sparsa_KernelOp : Sparsa_Op<"kernel", [Pure, AttrSizedOperandSegments, SingleBlock]> {
  let summary = "A tensor defined by one scalar expression, and the plan that computes it";
  let description = [{
    The body is an expression over numbered indices, whose sizes are `extents`. Its operations have
    no order but that of their uses. Every value is either present or absent; an absent one is zero
    in arithmetic.

    `shape_map` says which index expression spans each of `shape`. The first sizes are the result's;
    the rest are only checked.

    The plan: `blocks[i] > 1` splits index i into variable i, the block, and variable
    `extents.size() + i`, the offset in it; otherwise variable i is index i. `loops` are the variables
    around the store, outermost first. If they may meet an element twice, `combiner` merges the
    values. `store` is `dense` for a fresh result, `update` for `base` changed in place, `pattern` for
    new values on the pattern of `base`, and `assemble` for a pattern built from what is present.
  }];
  let arguments = (ins Variadic<Index>:$extents, Variadic<Index>:$shape,
                       Optional<AnyRankedTensor>:$base, AffineMapAttr:$shape_map,
                       Sparsa_Store:$store, OptionalAttr<Sparsa_Combiner>:$combiner,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$loops,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$blocks,
                       OptionalAttr<Sparsa_Schedules>:$schedules);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $store (`(` $base^ `:` type($base) `)`)? (`by` $combiner^)? `extents` `(` $extents `)`
    `shape` `(` $shape `)` attr-dict `->` type($result) $region
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Value getRoot();
    void setRoot(::mlir::Value root);
    ::mlir::AffineMap getResultMap();
  }];
}

def Sparsa_YieldOp : Sparsa_Op<"yield", [Pure, Terminator, ParentOneOf<["KernelOp", "FoldOp"]>]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Sparsa_ReadOp : Sparsa_Op<"read", [Pure, TypesMatchWith<"an element", "tensor", "result",
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">]> {
  let summary = "An element of a tensor; absent where the tensor stores none";
  let arguments = (ins AnyRankedTensor:$tensor, AffineMapAttr:$map);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$tensor `at` $map attr-dict `:` type($tensor)";
}

def Sparsa_IndexOp : Sparsa_Op<"index", [Pure]> {
  let summary = "The coordinate of an index";
  let arguments = (ins I64Attr:$index);
  let results = (outs Index:$result);
  let assemblyFormat = "$index attr-dict";
}

def Sparsa_AbsentOp : Sparsa_Op<"absent", [Pure]> {
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Sparsa_WhenOp : Sparsa_Op<"when", [Pure, AttrSizedOperandSegments,
                                       AllTypesMatch<["value", "result"]>]> {
  let summary = "`value`, present exactly where the conditions hold and evaluated only there";
  let arguments = (ins AnyType:$value, Variadic<AnyType>:$present, Variadic<AnyType>:$absent,
                       Optional<I1>:$keep);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $value (`present` `(` $present^ `:` type($present) `)`)?
    (`absent` `(` $absent^ `:` type($absent) `)`)? (`if` $keep^)? attr-dict `:` type($result)
  }];
}

def Sparsa_EitherOp : Sparsa_Op<"either", [Pure, AllTypesMatch<["first", "second", "result"]>]> {
  let summary = "`first` where it is present, else `second`";
  let arguments = (ins AnyType:$first, AnyType:$second);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$first `,` $second attr-dict `:` type($result)";
}

def Sparsa_ReduceOp : Sparsa_Op<"reduce", [Pure, AllTypesMatch<["term", "result"]>]> {
  let summary = "Combines the present terms over some variables, in any order";
  let description = [{ With no such term it is absent or, if `total`, the combiner's identity. }];
  let arguments = (ins AnyType:$term, Sparsa_Combiner:$combiner, DenseI64ArrayAttr:$over,
                       UnitAttr:$total);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$combiner $term `over` $over (`total` $total^)? attr-dict `:` type($result)";
}

def Sparsa_ExpSumsOp : Sparsa_Op<"exp_sums", [Pure]> {
  let summary = "The sums of a softmax, in one pass";
  let description = [{
    Result n is the sum of `exp(exponent - largest) * factors[n]` wherever `exponent` is present,
    and absent if it is present nowhere. `largest` is the greatest of those exponents.
  }];
  let arguments = (ins AnyFloat:$exponent, Variadic<AnyFloat>:$factors, DenseI64ArrayAttr:$over);
  let results = (outs Variadic<AnyFloat>:$sums);
  let assemblyFormat = "operands `over` $over attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Sparsa_FoldOp : Sparsa_Op<"fold", [Pure, SingleBlock]> {
  let summary = "A recurrence over some variables, in order; an absent step changes nothing";
  let arguments = (ins Variadic<AnyType>:$inits, DenseI64ArrayAttr:$over);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$inits `over` $over attr-dict `:` functional-type($inits, $results) $region";
}

def Sparsa_RoutineOp : Sparsa_Op<"routine", [Pure, AttrSizedOperandSegments]> {
  let summary = "A product of two tensors, left to one of NVIDIA's libraries or to a tuned kernel";
  let description = [{
    `extents`, `shape` and `shape_map` are as for `sparsa.kernel`. `left` is a matrix, and `right` a
    matrix or a vector; the index that both their maps have is summed. A dense `base` is added to the
    product. A `sampled` product is computed where `base` has entries, whose values are then left
    out, `added` or `multiplied`.

    `two_four` is cuSPARSELt, `tuned` our own kernels, and `faster` whichever is found to be.
    `blocks` and `sampled_blocks` are ours for a block-sparse `left` or `base`. Only `tuned` and
    `blocks` add a `bias` along the rows of `left`, and then apply an `activation`, which is a number
    of `sparsa::Activation`.
  }];
  let arguments = (ins Sparsa_Routine:$routine, Variadic<Index>:$extents, Variadic<Index>:$shape,
                       AffineMapAttr:$shape_map, AnyRankedTensor:$left, AffineMapAttr:$left_map,
                       AnyRankedTensor:$right, AffineMapAttr:$right_map,
                       Optional<AnyRankedTensor>:$base, UnitAttr:$added, UnitAttr:$multiplied,
                       Optional<1DTensorOf<[AnyFloat]>>:$bias, DefaultValuedAttr<I8Attr, "0">:$activation);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $routine $left `at` $left_map `,` $right `at` $right_map (`base` $base^ `:` type($base))?
    (`bias` $bias^ `:` type($bias))? `extents` `(` $extents `)` `shape` `(` $shape `)` attr-dict
    `:` type($left) `,` type($right) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{ ::mlir::AffineMap getResultMap(); }];
}

def Sparsa_PruneOp : Sparsa_Op<"prune", [Pure]> {
  let summary = "The two largest magnitudes of each four elements of a dense matrix, as a 2:4 one";
  let description = [{ Of equal magnitudes the first stays, and a NaN counts as the largest. }];
  let arguments = (ins 2DTensorOf<[AnyType]>:$source);
  let results = (outs 2DTensorOf<[AnyType]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Sparsa_LaunchOp : Sparsa_Op<"launch", [Pure, AttrSizedOperandSegments]> {
  let summary = "Runs a compiled kernel";
  let description = [{
    `kernel` names a global laid out as `SparsaKernel`. Each scalar is an integer, an index or a
    float of at most 64 bits. With `updates`, the kernel takes over its first tensor.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyRankedTensor>:$tensors,
                       Variadic<AnyType>:$scalars, UnitAttr:$updates);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $kernel `(` $tensors `)` `[` $scalars `]` (`updates` $updates^)? attr-dict
    `:` (`(` type($tensors)^ `)`)? (`[` type($scalars)^ `]`)? `->` type($result)
  }];
}

#endif
