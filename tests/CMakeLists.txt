find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Tests spend their time in the library, so their own code is not worth optimising.
add_compile_options(-O0)
set(CMAKE_UNITY_BUILD OFF)

add_library(ks_test_helpers STATIC helpers.cpp)
target_link_libraries(ks_test_helpers PUBLIC ks_options GTest::gmock GTest::gtest_main ${RAPIDCHECK})
target_compile_definitions(ks_test_helpers PRIVATE KS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One test program from the sources under FOLDERS.
function(ks_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  ks_sources(sources ${arg_FOLDERS})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ks_test_helpers ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 900)
endfunction()

ks_add_tests(support_tests FOLDERS support LIBRARIES ks_support)
ks_add_tests(predictors_tests FOLDERS predictors LIBRARIES ks_support ks_predictors)
ks_add_tests(core_tests
  FOLDERS plugin/collectives plugin/workload plugin/engines plugin/deployment plugin/serving plugin/results
  LIBRARIES ks_support ks_predictors ks_core ks_readers)
ks_add_tests(simulation_tests FOLDERS plugin/network plugin/actors plugin/runner plugin/studies LIBRARIES kernelsight)
ks_add_tests(validation_tests FOLDERS validation LIBRARIES ks_validation)

add_executable(bench_floor benchmarks/floor.cpp)
target_link_libraries(bench_floor PRIVATE ks_options PkgConfig::SimGrid)
target_compile_options(bench_floor PRIVATE -O2)

# The command is tested from outside, as users run it. Debian's Python has the packages that ./ks installs.
add_test(NAME command_tests COMMAND /usr/bin/python3 -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command_tests PROPERTIES ENVIRONMENT "KERNELSIGHT_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 1800)
