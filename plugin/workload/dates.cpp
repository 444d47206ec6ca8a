#include "plugin/workload/dates.hpp"

#define ONLY_C_LOCALE 1  // English names of months, whatever the user's locale
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // of the seconds of a stream that has already failed
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string>
#include <unordered_map>

#include "support/text.hpp"

namespace kernelsight {
namespace {

using Nanoseconds = std::chrono::nanoseconds;
using Formats = std::initializer_list<const char*>;

constexpr int kFirstYear = 1900;
constexpr int kLastYear = 2100;
constexpr std::size_t kMostMinutesKept = 100'000;

struct DatePiece {
  date::fields<Nanoseconds> fields;
  std::chrono::minutes zone{};
  std::size_t length = 0;  // 0 if no format fits
};

/// The start of `text`, by the format that reads most of it.
DatePiece read_piece(const std::string& text, Formats formats) {
  DatePiece best;
  for (const char* format : formats) {
    std::istringstream stream(text);
    DatePiece piece;
    piece.fields.has_tod = true;
    std::string* no_zone_name = nullptr;
    if (date::from_stream(stream, format, piece.fields, no_zone_name, &piece.zone)) {
      piece.length = text.size() - static_cast<std::size_t>(std::max<std::streamsize>(0, stream.rdbuf()->in_avail()));
      best = piece.length > best.length ? piece : best;
    }
  }
  return best;
}

/// Since midnight in UTC. An empty text is midnight.
std::optional<Nanoseconds> time_in_utc(std::string text) {
  std::replace(text.begin(), text.end(), ',', '.');
  for (const std::string_view word : {"\u202F", "utc", "gmt", "z"}) {
    if (const std::size_t at = text.find(word); at != std::string::npos) {
      text.erase(at, word.size());
    }
  }
  const DatePiece time =
      read_piece(text, {"%H:%M", "%T", "%I:%M %p", "%I:%M:%S %p", "%H:%M %p", "%T %p", "%H%M", "%H%M%S"});
  const std::string rest(trim(text.substr(time.length)));
  const DatePiece zone = read_piece(rest, {"%z", "%Ez"});
  const auto& clock = time.fields.tod;
  if (zone.length < rest.size() || rest.find_first_not_of("+-") == 0 || clock.hours().count() > 24 ||
      clock.minutes().count() > 59 || clock.seconds().count() > 60) {
    return std::nullopt;
  }
  return clock.to_duration() - zone.zone;
}

/// `words` is `text` with spaces for its punctuation.
std::optional<std::int64_t> instant(const std::string& text, const std::string& words, const char* format) {
  const std::size_t start = read_piece(words, {"%a "}).length;
  const DatePiece day = read_piece(words.substr(start), {format});
  const std::size_t end = start + day.length;
  date::year_month_day ymd = day.fields.ymd;
  if (day.length == 0 || std::isdigit(static_cast<unsigned char>(text[end])) != 0) {
    return std::nullopt;
  }
  if (std::string_view(format).ends_with("%Y") && ymd.year() < date::year(100)) {
    ymd += date::years(2000);
  }
  const auto time = time_in_utc(text.substr(std::min(text.find_first_not_of(" ,t_", end), text.size())));
  if (!time || !ymd.ok() || ymd.year() < date::year(kFirstYear) || ymd.year() > date::year(kLastYear)) {
    return std::nullopt;
  }
  return (date::sys_days(ymd).time_since_epoch() + *time).count();
}

DateReadings read_date(const std::string& text) {
  std::string words = text;
  for (std::size_t i = 0, letters = 0; i < words.size(); ++i) {
    letters = std::isalpha(static_cast<unsigned char>(text[i])) != 0 ? letters + 1 : 0;
    words[i] = letters > 3 || std::string_view("-/.,").find(text[i]) != std::string_view::npos ? ' ' : text[i];
  }
  for (const char* format : {"%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d%n %Y"}) {
    if (const std::optional<std::int64_t> only = instant(text, words, format)) {
      return {only, only};
    }
  }
  const std::optional<std::int64_t> day_first = instant(text, words, "%d%n %m%n %Y");
  const std::size_t mark = text.find_first_not_of("0123456789", text.find_first_of("0123456789"));
  const bool dotted = mark != std::string::npos && text[mark] == '.';  // 16.11.2023 is day first everywhere
  return {dotted ? day_first : instant(text, words, "%m%n %d%n %Y"), day_first};
}

}  // namespace

// The library takes microseconds for a date, and a trace has millions. So it reads each minute once.
DateReadings parse_date(std::string_view text) {
  thread_local std::unordered_map<std::string, DateReadings> minutes;
  thread_local std::string minute;
  minute = text;
  std::int64_t nanoseconds = 0;
  if (const std::size_t colon = text.find(':') + 3; colon > 3 && colon + 2 < text.size() && text[colon] == ':') {
    std::size_t at = colon + 1;
    for (std::int64_t place = 10'000'000'000; at < text.size(); ++at) {
      if (text[at] >= '0' && text[at] <= '9' && at != colon + 3) {
        nanoseconds += (text[at] - '0') * place;
        place /= 10;
      } else if (at != colon + 3 || (text[at] != '.' && text[at] != ',')) {
        break;
      }
    }
    if (at < colon + 3 || nanoseconds >= 61'000'000'000) {
      return {};
    }
    minute.replace(colon, at - colon, " ");
  }
  if (minutes.size() == kMostMinutesKept) {
    minutes.clear();
  }
  const auto [known, is_new] = minutes.try_emplace(minute);
  if (is_new) {
    known->second = read_date(lower(trim(minute)));
  }
  const auto later = [&](std::optional<std::int64_t> time) { return time ? *time + nanoseconds : time; };
  return {later(known->second.month_first), later(known->second.day_first)};
}

std::optional<std::int64_t> parse_time_of_day(std::string_view text) {
  const bool is_time = text.find(':') != std::string_view::npos && text.find_first_of("+-") == std::string_view::npos;
  const std::optional<Nanoseconds> time = is_time ? time_in_utc(lower(text)) : std::nullopt;
  return time ? std::optional(time->count()) : std::nullopt;
}

}  // namespace kernelsight
