# Each tensor-core kernel is a PTX module of its own, so that a program has the driver compile only
# those that it runs. TunedKernels.inc embeds and lists them for runtime/tuned/Kernels.cpp.

# Rows of tiles, tokens, and the depth of a stage.
set(Wgmma_shapes 1x16x2 1x32x2 1x64x2 1x128x2 1x256x1)
set(Mma_shapes 1x16x2 1x32x2 2x64x1 4x64x1)
# PTX's name, ours, bytes, and the first chip whose `mma.sp` has it.
set(types f16,F16,2,sm_80 bf16,BF16,2,sm_80 s8,I8,1,sm_80 e4m3,F8E4M3,1,sm_89 e5m2,F8E5M2,1,sm_89)

set(modules "")
set(texts "")
set(rows_of_table "")
macro(add_module name source chip)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx)
  add_custom_command(OUTPUT ${ptx} DEPENDS cuda/${source}.cu DEPFILE ${ptx}.d
    COMMAND ${CMAKE_CXX_COMPILER} -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent
            --cuda-gpu-arch=${chip} --cuda-feature=+ptx85 -std=c++20 -O3 -Wall -Wextra -S -fno-verbose-asm
            -I${PROJECT_SOURCE_DIR}/include -MD -MF ${ptx}.d ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/cuda/${source}.cu -o ${ptx})
  list(APPEND modules ${ptx})
  string(APPEND texts "constexpr char k${name}[] = {\n#embed \"${ptx}\"\n, 0};\n")
endmacro()

add_module(Helpers Helpers sm_80)
foreach(instruction Wgmma Mma)
  foreach(shape ${${instruction}_shapes})
    foreach(type ${types})
      string(REGEX REPLACE "[x,]" ";" fields "${shape},${type}")
      list(POP_FRONT fields rows tokens depth ptx_type our_type bytes chip)
      math(EXPR width "${rows} * ${tokens}")
      if(instruction STREQUAL Wgmma)
        set(chip sm_90a)
        # These need a second set of sums.
        if(our_type MATCHES "^F8" AND width GREATER 128)
          continue()
        endif()
      endif()
      string(COMPARE EQUAL ${ptx_type} s8 is_integer)
      set(name ${instruction}${our_type}_${shape})
      set(macros -DSPARSA_KERNEL_NAME=sparsa${name} -DSPARSA_TYPE=${ptx_type}
        -DSPARSA_ELEMENT_TYPE=${our_type} -DSPARSA_ELEMENT_BYTES=${bytes} -DSPARSA_IS_INTEGER=${is_integer}
        -DSPARSA_ROWS=${rows} -DSPARSA_TOKENS=${tokens} -DSPARSA_STAGE_DEPTH=${depth})
      set(forms "")
      foreach(order "" ByDepth)
        foreach(ending "" Plain)
          if(((order OR ending) AND NOT (instruction STREQUAL Wgmma AND bytes EQUAL 2)) OR (order AND tokens LESS 64))
            string(APPEND forms "nullptr,")
          else()
            add_module(${name}${order}${ending} ${instruction} ${chip} ${macros}
              -DSPARSA_INPUTS_BY_DEPTH=$<BOOL:${order}> -DSPARSA_PLAIN_OUTPUT=$<BOOL:${ending}>)
            string(APPEND forms "k${name}${order}${ending},")
          endif()
        endforeach()
      endforeach()
      string(APPEND rows_of_table "{Instruction::${instruction}, ElementType::${our_type}, ${rows}, ${tokens}, "
        "${depth}, \"sparsa${name}\", {${forms}}},\n")
    endforeach()
  endforeach()
endforeach()

# Of the tiles of block-sparse matrices.
set(BlockProduct_sides 8 16 32)
set(BlockSample_sides 16 32)
set(rows_for_blocks "")
foreach(source BlockProduct BlockSample)
  foreach(side ${${source}_sides})
    foreach(our_type F16 BF16)
      string(TOLOWER ${our_type} ptx_type)
      set(name ${source}${our_type}_${side})
      add_module(${name} ${source} sm_80 -DSPARSA_KERNEL_NAME=sparsa${name} -DSPARSA_TYPE=${ptx_type} -DSPARSA_SIDE=${side})
      string(APPEND rows_for_blocks "{BlockJob::${source}, ElementType::${our_type}, ${side}, \"sparsa${name}\", k${name}},\n")
    endforeach()
  endforeach()
endforeach()

file(CONFIGURE OUTPUT TunedKernels.inc @ONLY CONTENT "@texts@constexpr Kernel kKernels[] = {\n@rows_of_table@};
constexpr BlockKernel kBlockKernels[] = {\n@rows_for_blocks@};\n")
add_custom_target(sparsa_tuned_kernels DEPENDS ${modules})
add_dependencies(sparsa_runtime sparsa_tuned_kernels)
target_include_directories(sparsa_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/tuned/Kernels.cpp TARGET_DIRECTORY sparsa_runtime
  PROPERTIES OBJECT_DEPENDS "${modules}" COMPILE_OPTIONS -Wno-c23-extensions)
