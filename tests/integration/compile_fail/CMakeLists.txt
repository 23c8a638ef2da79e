# Each file here must fail to compile, with the sentence that follows "// error: " in it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  file(READ "${source}" text)
  if(NOT text MATCHES "// error: ([^;\n]+)")
    message(FATAL_ERROR "${source} names no error")
  endif()
  league_add_test(does-not-compile/${name}
                  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++${CMAKE_CXX_STANDARD} -fopenmp -fsyntax-only
                          "-I${PROJECT_SOURCE_DIR}/include" "${source}"
                  PROPERTIES PASS_REGULAR_EXPRESSION "error: static assertion failed[^\n]*${CMAKE_MATCH_1}")
endforeach()
