# league::c. It is shared, so that it brings its own device code and runtimes to a program that any compiler links.

add_library(league_c SHARED call.cpp)
add_library(league::c ALIAS league_c)
target_include_directories(league_c INTERFACE "$<BUILD_INTERFACE:${league_include_dir}>")
target_link_libraries(league_c INTERFACE "$<BUILD_INTERFACE:league_offload>")  # for its users' own regions
target_link_options(league_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# C++17, because <complex> does not compile in a C++20 GPU build. Structs may grow with a minor version.
set_target_properties(league_c PROPERTIES EXPORT_NAME c CXX_STANDARD 17 VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/call\\.cpp$")
if(NOT league_nvidia_archs AND NOT league_amd_archs)
  target_sources(league_c PRIVATE ${sources})
  target_link_libraries(league_c PRIVATE league::league)
  return()
endif()

# LLVM's time to link a GPU image grows faster than its kernels do. A relocatable link gives each file an
# image of its own, and leaves an ordinary object, which must not go through the offloading linker again.
target_link_libraries(league_c PRIVATE league_openmp -lomptarget)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  set(part league_c_${name}_image)
  add_executable(${part} "${source}")
  target_compile_options(${part} PRIVATE -fPIC)
  target_link_options(${part} PRIVATE -r -Wno-unused-command-line-argument)
  target_link_libraries(${part} PRIVATE league::league $<$<VERSION_LESS:${league_llvm_major},21>:-lomptarget.devicertl>)
  set_target_properties(${part} PROPERTIES CXX_STANDARD 17 SUFFIX .o POSITION_INDEPENDENT_CODE OFF
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(league_c PRIVATE $<TARGET_FILE:${part}>)
  add_dependencies(league_c ${part})
endforeach()
