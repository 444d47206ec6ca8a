// The public API of studies, in a process that it does not own.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <kernelsight/studies.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <stdexcept>

#include "support/files.hpp"
#include "tests/helpers.hpp"

namespace kernelsight {
namespace {

using ::testing::HasSubstr;

Study small_study(const std::vector<std::string>& overrides = {}) {
  return Study::from_yaml(
      "model: Llama-3.2-1B\nplatform: h100-sxm\nslo: {ttft: 1s}\nsearch: {engine.max_num_seqs: [1, 8, 64]}\n"
      "workload: {requests: 20, rate: 50, input_tokens: 100, output_tokens: 10}\n",
      overrides);
}

TEST(Studies, OneProcessAsksManyQuestionsAndGetsTheSameAnswers) {
  const Values first = small_study().run();
  const std::vector<Values> points = small_study().sweep().values["points"].items();
  ASSERT_EQ(points.size(), 3U);
  EXPECT_EQ(points[1]["settings"]["engine.max_num_seqs"].number(), 8);
  EXPECT_EQ(points[1]["mean_ttft_ms"].number(), small_study({"engine.max_num_seqs=8"}).run()["mean_ttft_ms"].number());
  EXPECT_EQ(small_study().run().json(), first.json());
}

TEST(Studies, AnUndefinedFigureIsNullAndAMisspeltKeyIsAnError) {
  const Values summary = small_study({"workload.output_tokens=1"}).run();
  EXPECT_FALSE(summary.has("mean_tpot_ms"));
  EXPECT_TRUE(std::isnan(summary["mean_tpot_ms"].number()));
  EXPECT_THAT(testing::error_of([&] { summary["mean_ttf_ms"]; }), HasSubstr("Did you mean 'mean_ttft_ms'"));
}

TEST(Studies, ShardsMergeIntoTheWhole) {
  std::vector<std::string> files;
  for (const int shard : {1, 2}) {
    files.push_back(testing::scratch_file("shard" + std::to_string(shard),
                                          small_study().sweep({.shard = shard, .shards = 2}).runs));
  }
  EXPECT_EQ(merge_sweeps(files).values.json(), small_study().sweep().values.json());
  EXPECT_THAT(testing::error_of([&] { merge_sweeps({files[0]}); }), HasSubstr("missing"));
  EXPECT_THAT(testing::error_of([] { small_study().sweep({.shard = 3, .shards = 2}); }), HasSubstr("no shard 3 of 2"));
}

TEST(Studies, AnExceptionFromTheHostLeavesNoChildAndTheJournalResumes) {
  StudyOptions options{.journal = testing::scratch_file("stopped", "") + ".jsonl"};
  options.on_progress = [](const std::string&, double) { throw std::runtime_error("enough"); };
  EXPECT_EQ(testing::error_of([&] { small_study().sweep(options); }), "enough");
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);

  std::size_t resumed = 0;
  options.on_progress = nullptr;
  options.on_resume = [&](std::size_t runs, const std::string&) { resumed = runs; };
  EXPECT_EQ(small_study().sweep(options).runs, small_study().sweep().runs);
  EXPECT_EQ(resumed, 1U);
}

TEST(Studies, AProcessThatHasOrHasHadAnEngineIsRefused) {
  testing::in_fork([] {
    const auto expect_refusals = [] {
      const Study study = small_study();
      EXPECT_THAT(testing::error_of([&] { study.run(); }), HasSubstr("SimGrid Engine"));
      EXPECT_THAT(testing::error_of([&] { study.plan(); }), HasSubstr("SimGrid Engine"));
      EXPECT_THAT(testing::error_of([&] { study.capacity(); }), HasSubstr("SimGrid Engine"));
      EXPECT_THAT(testing::error_of([&] { study.sweep(); }), HasSubstr("SimGrid Engine"));
    };
    EXPECT_EQ(small_study().run()["completed"].number(), 20);
    {
      const simgrid::s4u::Engine engine("host");
      expect_refusals();
    }
    expect_refusals();
  });
}

TEST(Studies, TheLibraryInstallsNoSignalHandler) {
  const auto expect_none = [](const std::string& when, double /*share*/) {
    for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGXFSZ, SIGCHLD, SIGPIPE}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      sigset_t blocked;
      sigprocmask(SIG_BLOCK, nullptr, &blocked);
      EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) << signal << " " << when;
      EXPECT_EQ(sigismember(&blocked, signal), 0) << signal << " " << when;
    }
  };
  small_study().sweep({.on_progress = expect_none});
  OutputFiles files;
  files.append(testing::scratch_file("pending", ""), "x");
  expect_none("writing", 0);
}

}  // namespace
}  // namespace kernelsight
