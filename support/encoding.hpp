// Text in the encodings that editors and spreadsheets write, turned into UTF-8 by ICU.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace kernelsight {

/// Decodes a file of UTF-8, UTF-16 or Windows-1252, a block at a time.
class Decoder {
 public:
  /// Appends the text of a block, which must not end within a character of UTF-8. False if ICU cannot convert it.
  bool append(std::string_view block, std::string& text);

 private:
  std::shared_ptr<UConverter> converter_;
};

}  // namespace kernelsight
