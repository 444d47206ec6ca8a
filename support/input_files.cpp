#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/encoding.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kChunkBytes = 64 << 10;
constexpr std::size_t kBlockBytes = 1 << 20;  // of text; the encoding of each is detected
constexpr std::size_t kMostLineBytes = 16 << 20;
constexpr std::size_t kMostStreamedBytes = std::size_t{16} << 30;
// Real tables shrink 3 to 30 times. Judging the ratio refuses a file that would unpack for minutes at its start.
constexpr std::size_t kMostGzipRatio = 250;
constexpr std::size_t kBytesBeforeGzipRatio = 8 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kCodeFence = "```";  // around text copied from a chat or a README

std::string display_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

InputError too_large(const std::string& path, std::size_t most_bytes) {
  return InputError({display_name(path)}, fmt::format("the file is larger than the limit of {:g} MiB",
                                                      static_cast<double>(most_bytes) / (1 << 20)));
}

int open_for_reading(const std::string& path, std::size_t most_bytes) {
  will_read(path);
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError({path}, fmt::format("cannot open the file: {}", std::strerror(errno)));
  }
  struct stat status{};
  fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode) || static_cast<std::size_t>(status.st_size) > most_bytes) {
    close(descriptor);
    throw S_ISDIR(status.st_mode) ? InputError({path}, "this is a folder, not a file") : too_large(path, most_bytes);
  }
  return descriptor;
}

void refuse_other_containers(std::string_view start, const std::string& name) {
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"PK\x03\x04", "a zip archive or an Excel workbook"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"PAR1\x15", "a Parquet file"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd"},
      {"\xFD\x37zXZ", "compressed with xz"},
      {"BZh91AY", "compressed with bzip2"},
      {"{\\rtf", "a rich-text document"},
      {"version https://git-lfs", "a Git LFS pointer, not the file itself"}};
  for (const auto& [signature, what] : kSignatures) {
    if (start.starts_with(signature)) {
      throw InputError({name}, fmt::format("this is {}; give the content as text, plain or gzipped", what));
    }
  }
}

/// A file's text, a block at a time: unpacked, in UTF-8, and with "\n" line ends.
class TextStream {
 public:
  TextStream(const std::string& path, std::size_t most_bytes)
      : path_(path), most_bytes_(most_bytes), file_(gzdopen(open_for_reading(path, most_bytes), "rb"), gzclose) {}

  /// Returns false at the end of the file.
  bool append_to(std::string& text) {
    const std::string_view block = read_block();
    if (block.empty()) {
      return false;
    }
    const std::size_t start = text.size();
    if (!decoder_.append(block, text)) {
      fail("this is not a text file, or its encoding cannot be told: save it as UTF-8");
    }
    if (text.find('\0', start) != std::string::npos) {
      fail("this is not a text file in UTF-8 or UTF-16: it holds zero bytes");
    }
    unify_line_ends(text, start);
    return true;
  }

 private:
  std::string_view read_block() {
    char* const raw = raw_.get();
    std::size_t count = std::max(0, gzread(file_.get(), raw, kBlockBytes));
    while (count >= kBlockBytes && count < 2 * kBlockBytes && (raw[count - 1] & 0x80) != 0 &&
           gzread(file_.get(), raw + count, 1) == 1) {
      ++count;  // so that the block ends between characters
    }
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status != Z_OK) {
      fail(status == Z_ERRNO ? std::strerror(errno) : "the gzip data is damaged or cut short");
    }
    unpacked_ += count;
    if (unpacked_ > most_bytes_) {
      throw too_large(path_, most_bytes_);
    }
    if (unpacked_ > kBytesBeforeGzipRatio && gzdirect(file_.get()) == 0 && gzoffset(file_.get()) > 0 &&
        unpacked_ / gzoffset(file_.get()) > kMostGzipRatio) {
      fail(fmt::format("the file unpacks to more than the limit of {} times its size", kMostGzipRatio));
    }
    if (unpacked_ == count) {
      refuse_other_containers({raw, count}, display_name(path_));
    }
    return {raw, count};
  }

  void unify_line_ends(std::string& text, std::size_t start) {
    if (!after_return_ && text.find('\r', start) == std::string::npos) {
      return;
    }
    std::size_t kept = start;
    for (std::size_t i = start; i < text.size(); ++i) {
      const char c = text[i];
      if (c != '\n' || !after_return_) {
        text[kept++] = c == '\r' ? '\n' : c;
      }
      after_return_ = c == '\r';
    }
    text.resize(kept);
  }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError({display_name(path_)}, cause); }

  std::string path_;
  std::size_t most_bytes_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<char[]> raw_ = std::make_unique_for_overwrite<char[]>(2 * kBlockBytes);
  Decoder decoder_;
  std::size_t unpacked_ = 0;
  bool after_return_ = false;
};

}  // namespace

bool is_code_fence(std::string_view line) {
  return line.starts_with(kCodeFence) && trim(line).find_first_of(",;|\t\"{[") == std::string_view::npos;
}

struct LineReader::State {
  TextStream stream;
  Location where;
  std::string buffer;
  std::size_t start = 0;  // of the unread part of the buffer
  bool has_content = false;

  /// Whether all that is left of the file is blank.
  bool at_end() {
    for (std::size_t from = start; buffer.find_first_not_of(" \t\n", from) == std::string::npos;) {
      from = buffer.size();
      if (from - start > kMostLineBytes || !stream.append_to(buffer)) {
        return true;
      }
    }
    return false;
  }
};

LineReader::LineReader(const std::string& path)
    : state_(new State{TextStream(path, kMostStreamedBytes), {display_name(path)}}) {}
LineReader::LineReader(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

bool LineReader::next(std::string_view& line) {
  State& state = *state_;
  std::size_t end = state.buffer.find('\n', state.start);
  while (end == std::string::npos) {
    state.buffer.erase(0, state.start);
    state.start = 0;
    const std::size_t searched = state.buffer.size();
    if (searched > kMostLineBytes) {
      throw InputError({state.where.file, state.where.line + 1},
                       fmt::format("the line is longer than the limit of {} MiB", kMostLineBytes >> 20));
    }
    if (!state.stream.append_to(state.buffer)) {
      if (state.buffer.empty()) {
        return false;
      }
      state.buffer += '\n';
    }
    end = state.buffer.find('\n', searched);
  }
  line = std::string_view(state.buffer).substr(state.start, end - state.start);
  state.start = end + 1;
  ++state.where.line;
  while (line.starts_with(kByteOrderMark)) {  // joined files have one on a later line too
    line.remove_prefix(kByteOrderMark.size());
  }
  if (is_code_fence(line)) {
    const auto at = static_cast<std::size_t>(line.data() - state.buffer.data());
    const bool encloses = !state.has_content || state.at_end();  // which may move the buffer
    line = std::string_view(state.buffer).substr(at, encloses ? 0 : line.size());
  }
  state.has_content = state.has_content || !trim(line).empty();
  return true;
}

std::string_view LineReader::peek() {
  if (state_->buffer.size() - state_->start < kChunkBytes) {
    state_->stream.append_to(state_->buffer);
  }
  const std::string_view ahead = std::string_view(state_->buffer).substr(state_->start);
  return ahead.substr(ahead.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

Location LineReader::where() const {
  return state_->where;
}

std::string read_text(const std::string& path, std::size_t most_bytes) {
  TextStream stream(path, most_bytes);
  std::string text;
  while (stream.append_to(text)) {
  }
  if (text.starts_with(kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  if (is_code_fence(std::string_view(text).substr(0, text.find('\n')))) {
    text.erase(0, text.find('\n'));
    // A remark may follow the closing fence, but no further keys or values.
    const auto is_content = [](const std::string& line) {
      const std::size_t colon = line.find(':');
      return line.find_first_of("{}\"") == 0 ||
             (colon < line.find(' ') && lower(line.substr(0, 1)) == line.substr(0, 1));
    };
    if (const std::size_t end = text.rfind(kCodeFence);
        end != std::string::npos && std::ranges::none_of(split(text.substr(end), '\n'), is_content)) {
      text.erase(end);
    }
  }
  return text;
}

std::string read_bytes(const std::string& path, std::size_t most_bytes) {
  const int descriptor = open_for_reading(path, most_bytes);
  std::string bytes;
  ssize_t count = 0;
  do {
    const std::size_t kept = bytes.size();
    bytes.resize(kept + kChunkBytes);
    count = read(descriptor, bytes.data() + kept, kChunkBytes);
    bytes.resize(kept + std::max<ssize_t>(count, 0));
  } while (count > 0 && bytes.size() <= most_bytes);
  const int error = errno;
  close(descriptor);
  if (count != 0) {
    throw count < 0 ? InputError({path}, std::strerror(error)) : too_large(path, most_bytes);
  }
  return bytes;
}

}  // namespace kernelsight
