// Reading users' text files, and writing results so that a failure leaves earlier ones whole.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace kernelsight {

/// Whether a line is nothing but a Markdown fence, such as "```csv".
bool is_code_fence(std::string_view line);

/// The lines of a file ("-" is standard input) as UTF-8, whatever its BOM, line ends, encoding or gzip. A fence that
/// is the first or the last line reads as blank.
class LineReader {
 public:
  explicit LineReader(const std::string& path);
  LineReader(LineReader&&) noexcept;
  ~LineReader();

  bool next(std::string_view& line);  // valid until the next call
  std::string_view peek();            // the next few kilobytes, left unread
  Location where() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole text file, decoded as by LineReader, with "\n" line ends.
std::string read_text(const std::string& path, std::size_t most_bytes);
std::string read_bytes(const std::string& path, std::size_t most_bytes);

/// `path` from the root, without "." and "..".
std::string absolute_path(const std::string& path);

/// Files that replace their old versions together, at commit(). Until then they have temporary names, which an
/// exception removes. Folders are made as needed. A failed write throws SimulationError.
class OutputFiles {
 public:
  OutputFiles();
  ~OutputFiles();

  void append(const std::string& path, std::string_view bytes);  // buffered
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Removes the temporary files of every OutputFiles. It is safe in a handler of kStopSignals.
void remove_unfinished_files();

/// Writes one file through OutputFiles.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace kernelsight
