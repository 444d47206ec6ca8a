#include "support/encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <algorithm>
#include <array>

namespace kernelsight {
namespace {

constexpr int kNoEvidence = 10;  // the confidence that ICU has in UTF-16 for any bytes at all
constexpr std::ptrdiff_t kSampleBytes = 1024;

/// The detector reads 25 MB a second, so it is shown only the block's start and its first stretch beyond ASCII. That is
/// shown four times, as ICU is sure of UTF-8 only after four such characters.
std::string sample_of(std::string_view block) {
  const auto beyond_ascii = [](unsigned char byte) { return byte >= 0x80; };
  const char* const end = block.data() + block.size();
  const auto stretch = [&](const char* from) {
    const char* const least = from + std::min(kSampleBytes, end - from);
    return std::string(from, std::find_if_not(least, least + std::min(kSampleBytes, end - least), beyond_ascii));
  };
  const std::string telling = stretch(std::find_if(block.data(), end, beyond_ascii));
  return stretch(block.data()) + telling + telling + telling + telling;
}

/// ICU's best match among the Unicode encodings and Windows-1252, in which any other bytes keep their ASCII.
UConverter* detect_encoding(const std::string& sample) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<int>(sample.size()), &status);
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (int i = 0; i < count && ucsdet_getConfidence(matches[i], &status) > kNoEvidence; ++i) {
    const std::string name = ucsdet_getName(matches[i], &status);
    if (name.starts_with("UTF-")) {
      return ucnv_open(name.c_str(), &status);
    }
    if (name == "windows-1252" || name == "ISO-8859-1") {
      break;
    }
  }
  return ucnv_open("windows-1252", &status);
}

}  // namespace

bool Decoder::append(std::string_view block, std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  // A start in plain ASCII says nothing about later blocks. One in UTF-16 does.
  if (!converter_ || ucnv_getMinCharSize(converter_.get()) == 1) {
    const char* marked = ucnv_detectUnicodeSignature(block.data(), static_cast<int>(block.size()), nullptr, &status);
    const bool is_utf8 = marked != nullptr && std::string_view(marked) == "UTF-8";
    converter_.reset(is_utf8 ? ucnv_open(marked, &status) : detect_encoding(sample_of(block)), ucnv_close);
  }
  const icu::LocalUConverterPointer utf8(ucnv_open("UTF-8", &status));
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  std::array<char, 8192> out{};
  const char* in = block.data();
  do {
    status = U_ZERO_ERROR;
    char* end = out.data();
    ucnv_convertEx(utf8.getAlias(), converter_.get(), &end, out.data() + out.size(), &in, block.data() + block.size(),
                   pivot.data(), &pivot_read, &pivot_written, pivot.data() + pivot.size(), 0, 0, &status);
    text.append(out.data(), end);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  return U_SUCCESS(status) != 0;
}

}  // namespace kernelsight
