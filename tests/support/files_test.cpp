// Tables as people save them, and results that a failure leaves whole.
#include "support/files.hpp"

#include <sys/resource.h>
#include <zlib.h>

#include <csignal>
#include <filesystem>

#include "support/stop_signals.hpp"
#include "support/table.hpp"
#include "tests/helpers.hpp"

namespace kernelsight {
namespace {

using testing::error_of;
using testing::scratch_file;
using Rows = std::vector<std::pair<double, std::int64_t>>;

Rows read_rows(const std::string& path) {
  TableReader table(path);
  const std::size_t time = table.column("time_s");
  const std::size_t tokens = table.column("tokens");
  Rows rows;
  while (table.next_row()) {
    const double time_s = table.number(time);  // first, as compilers differ in the order of arguments
    rows.emplace_back(time_s, table.integer(tokens, 0, 1'000'000));
  }
  return rows;
}

std::string table_error(const std::string& bytes) {
  const std::string message = error_of([&] { read_rows(scratch_file("t.csv", bytes)); });
  return message.substr(message.rfind("t.csv") + 5);
}

std::string utf16(const std::string& ascii, bool little) {
  std::string bytes;
  for (const char c : ascii) {
    bytes += little ? std::string{c, 0} : std::string{0, c};
  }
  return bytes;
}

std::string gzipped(const std::string& name, const std::string& bytes) {
  std::string path = scratch_file(name, "");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return path;
}

std::size_t files_beside(const std::string& path) {
  const std::filesystem::directory_iterator files(std::filesystem::path(path).parent_path());
  return std::distance(begin(files), end(files));
}

TEST(Table, SavedVariantsReadLikeTheCleanFile) {
  const std::string clean = "time_s,tokens\n0.5,1024\n1.25,7\n";
  const Rows expected = {{0.5, 1024}, {1.25, 7}};
  for (const std::string& variant : std::vector<std::string>{
           clean,
           "\xEF\xBB\xBFtime_s,tokens\r\n0.5,1024\r\n1.25,7",
           "time_s,tokens\r0.5,1024\r1.25,7\r",
           "\xFF\xFE" + utf16(clean, true),
           "\xFE\xFF" + utf16(clean, false),
           utf16(clean, true),
           "time_s;tokens\n0,5;1.024\n1,25;7\n",
           "sep=;\ntime_s;tokens\n0,5;1 024\n1,25;7,0\n",
           "TIME_S\t Tokens \n0.5\t1,024\n1.25\t7\n",
           "Load test, May\n\n\"time_s\",\"tokens\",note\n0.5,\"1,024\",x\n,,\n1.25,7,caf\xE9\n",
           "time_s,tokens,note\n0.5,1024,\"two\nlines, \"\"quoted\"\"\"\n1.25,7,\n",
           "Load test,,\n,,\n,time_s,tokens\n0,0.5,1024\n1,1.25,7.0\n",
           "```csv\ntime_s,tokens\n0.5,1024\n1.25,7\n```\n",
           "id,time_s,tokens\n1,0.5,1024\n2,1.25,7\nTotal,1.75,1031\n",
           "# exported today, by hand\ntime_s,tokens,\n0.5,1024,\ntime_s,tokens,\n1.25,7,\n\n",
       }) {
    EXPECT_EQ(read_rows(scratch_file("t.csv", variant)), expected) << variant;
  }
  EXPECT_EQ(read_rows(gzipped("t.gz", clean)), expected);
}

std::vector<std::string> first_cells(const std::string& bytes) {
  TableReader table(scratch_file("t.csv", bytes));
  std::vector<std::string> cells;
  while (table.next_row()) {
    cells.emplace_back(table.text(0));
  }
  return cells;
}

TEST(Table, NoRowOfDataIsPassedOver) {
  const std::string table = "prompt,tokens\n```py,1\n# Title,2\n# a note\n8b,3\nsum,4\n\"a\n```\nb\",5\n```,6\n";
  const std::vector<std::string> expected = {"```py", "# Title", "8b", "sum", "a\n```\nb", "```"};
  EXPECT_EQ(first_cells(table), expected);
  EXPECT_EQ(first_cells("Here it is\n```csv\n" + table + "```\n\n"), expected);
  EXPECT_EQ(first_cells("time_s,tokens\n# 1,2\n3,4\n"), std::vector<std::string>{"3"});
  EXPECT_EQ(table_error("time_s,tokens\n1,2\n```\n3,4\n"),
            ":3: column 'time_s' holds '```', which is not a finite number");
  EXPECT_EQ(table_error("1,2\ntime_s,tokens\n3,4\n"),
            ":1: this row of data stands above the header: put the header first");
}

TEST(Table, TextKeepsItsLettersWhereverTheyStand) {
  std::string rows;
  while (rows.size() < (1 << 20) - 64) {
    rows += "a long chat with the model,1\n";
  }
  const std::string header = "name,tokens\n";
  // The last start puts the two bytes of a letter in different blocks.
  for (const std::string& start :
       {header, header + rows + rows,
        header + rows + std::string((1 << 20) - rows.size() - header.size() - 5, 'x') + "\n"}) {
    EXPECT_EQ(first_cells(start + "caf\xE9 \x80,1\n").back(), "café €");
    EXPECT_EQ(first_cells(start + "café,1\n").back(), "café");
  }
  EXPECT_EQ(read_text(scratch_file("t.yaml", "# the rest of the time\nwait: 5 µs"), 100),
            "# the rest of the time\nwait: 5 µs");
  EXPECT_EQ(first_cells(utf16(header, true) + std::string("\x3D\xD8\x00\xDE", 4) + utf16(",1\n", true)).back(), "😀");
}

TEST(Table, FilesWithFewWordsOrARemarkAreRead) {
  std::string french = "time_s;tokens\n";
  for (int row = 0; row < 40; ++row) {
    french +=
        "0;1\xA0"
        "000\n";
  }
  EXPECT_EQ(first_cells(french).size(), 40U);
  EXPECT_EQ(first_cells("\xEF\xBB\xBFtime_s,tokens,note\n1,2,caf\xE9\n").size(), 1U);
  EXPECT_EQ(first_cells("time_s,tokens,note\n1,2,\xEF\xF0\xE8\xE2\xE5\xF2\n").size(), 1U);
  EXPECT_EQ(read_text(scratch_file("t.yaml", "```yaml\na: 1\n```\nRun it with: ks run\n"), 100), "\na: 1\n");
}

TEST(Table, BadCellsAreRefusedWithTheirLine) {
  EXPECT_EQ(table_error("time_s,tokens\n1,2\n\nNaN,3\n"),
            ":4: column 'time_s' holds 'NaN', which is not a finite number");
  EXPECT_EQ(table_error("time_s,tokens\n1,2\n1\n"), ":3: column 'tokens' is empty");
  EXPECT_EQ(table_error("time_s,tokens\n1,2\n0,5,2\n1,2\n"), ":3: the row has 3 cells, but the header has 2");
  EXPECT_EQ(table_error("time_s,tokens\n1,2\n1,\"2\n"), ":3: a quote opens here and never closes");
  EXPECT_EQ(table_error("time_s,tokens,Tokens\n1,2,3\n"), ":1: two columns are named 'tokens'");
  EXPECT_TRUE(table_error("time_s;tokens\n1;1.000\n")
                  .starts_with(":2: column 'tokens' holds '1.000', which may mean 1 or 1000"));
  EXPECT_TRUE(table_error("time_s,tokens\n1,-2\n").ends_with("must be a whole number from 0 to 1,000,000"));
  EXPECT_EQ(table_error("\n\n"), ": the file is empty");
  EXPECT_NE(table_error("PK\x03\x04....").find("Excel"), std::string::npos);
}

TEST(Table, CutAndOversizedFilesAreRefused) {
  const std::string whole = read_bytes(gzipped("whole.gz", "time_s,tokens\n1,2\n3,4\n"), 1000);
  EXPECT_NE(table_error(whole.substr(0, whole.size() - 9)).find("cut short"), std::string::npos);
  const std::string bomb = gzipped("bomb.gz", std::string(10 << 20, 'x'));
  EXPECT_NE(error_of([&] { read_rows(bomb); }).find("unpacks to more than"), std::string::npos);
  EXPECT_NE(error_of([&] { read_text(bomb, 1 << 20); }).find("limit of 1 MiB"), std::string::npos);
  EXPECT_TRUE(table_error(std::string(17 << 20, 'x')).starts_with(":1: the line is longer"));
}

TEST(Table, FormulasStayTextAndReadBack) {
  const std::vector<std::string> cells = {"=1+1", "@x", "+a,\"b\"", "-2.5", "plain"};
  EXPECT_EQ(csv_row(cells), "'=1+1,'@x,\"'+a,\"\"b\"\"\",-2.5,plain\n");
  TableReader table(scratch_file("t.csv", "a,b,c,d,e\n" + csv_row(cells)));
  ASSERT_TRUE(table.next_row());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    EXPECT_EQ(table.text(i), cells[i]);
  }
}

TEST(OutputFiles, ReplaceTogetherAtCommit) {
  const std::string path = scratch_file("result", "old");
  const std::size_t before = files_beside(path);
  OutputFiles files;
  files.append(path, std::string(1 << 20, 'x'));
  files.append(path + "-folder/inner", "new");
  EXPECT_EQ(read_bytes(path, 10), "old");
  files.commit();
  EXPECT_EQ(read_bytes(path, 1 << 20).size(), 1 << 20);
  EXPECT_EQ(read_bytes(path + "-folder/inner", 10), "new");
  EXPECT_EQ(files_beside(path), before + 1);
}

TEST(OutputFiles, AFullDiskLeavesEarlierResultsWhole) {
  const std::string small = scratch_file("small", "old");
  const std::string large = scratch_file("large", "old");
  const std::size_t before = files_beside(small);
  testing::in_fork([&] {
    const rlimit limit{100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    clean_up_when_interrupted();
    OutputFiles files;
    files.append(small, "new");
    files.append(large, std::string(200'000, 'x'));
    EXPECT_THROW(files.commit(), SimulationError);
  });
  EXPECT_EQ(read_bytes(small, 10) + read_bytes(large, 10), "oldold");
  EXPECT_EQ(files_beside(small), before);
}

TEST(OutputFiles, CtrlCLeavesEarlierResultsWhole) {
  const std::string path = scratch_file("interrupted", "old");
  const std::size_t before = files_beside(path);
  const auto write_and_interrupt = [&] {
    std::signal(SIGINT, SIG_DFL);
    clean_up_when_interrupted();
    OutputFiles files;
    files.append(path, std::string(1 << 20, 'x'));
    std::raise(SIGINT);
  };
  EXPECT_EXIT(write_and_interrupt(), ::testing::KilledBySignal(SIGINT), "");
  EXPECT_EQ(read_bytes(path, 10), "old");
  EXPECT_EQ(files_beside(path), before);
}

}  // namespace
}  // namespace kernelsight
