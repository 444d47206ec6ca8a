ks_sources(sources .)
add_library(ks_validation STATIC ${sources})
target_link_libraries(ks_validation PUBLIC ks_options kernelsight)
ks_optimise_lightly(ks_validation)
