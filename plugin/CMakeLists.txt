# ks_core never sees SimGrid; ks_simulation drives it in simulated time.
ks_sources(core_sources platform collectives workload engines deployment serving results)
add_library(ks_core OBJECT ${core_sources})
target_link_libraries(ks_core PUBLIC ks_options Boost::headers)
set_source_files_properties(results/summary.cpp PROPERTIES COMPILE_DEFINITIONS KS_SIMGRID_VERSION="${SimGrid_VERSION}")

ks_sources(simulation_sources network actors runner studies)
add_library(ks_simulation OBJECT ${simulation_sources})
target_link_libraries(ks_simulation PUBLIC ks_options PkgConfig::SimGrid Boost::headers)

add_library(kernelsight SHARED)
add_library(KernelSight::kernelsight ALIAS kernelsight)
target_link_libraries(kernelsight PRIVATE ks_support ks_predictors ks_core ks_simulation PUBLIC PkgConfig::SimGrid)
target_include_directories(kernelsight PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kernelsight PUBLIC cxx_std_20)
target_link_options(kernelsight PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(kernelsight PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(KERNELSIGHT_TESTS)
  foreach(example cosimulation custom_router study)
    add_executable(${example} examples/${example}.cpp)
    target_link_libraries(${example} PRIVATE kernelsight ks_options)
  endforeach()
endif()
