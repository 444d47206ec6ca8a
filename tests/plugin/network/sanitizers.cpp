// AddressSanitizer cannot follow SimGrid's own context switches, so under it the actors of every test are threads.
#ifdef __SANITIZE_ADDRESS__

#include <gtest/gtest.h>

#include <string>
#include <xbt/config.hpp>

namespace {

struct ThreadContexts : ::testing::Environment {
  void SetUp() override { simgrid::config::set_value<std::string>("contexts/factory", "thread"); }
};

const ::testing::Environment* const kThreadContexts = ::testing::AddGlobalTestEnvironment(new ThreadContexts);

}  // namespace

#endif
