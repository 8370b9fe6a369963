// Turns a trace's text into records, a piece at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <tuple>

#include "trace/formats.hpp"

namespace coldcache::trace {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
inline constexpr uint64_t kMaxAccessBytes = uint64_t{1} << 16;

using Flaw = const char*; // null, or one of the names that analyses/trace/messages.py explains

using BadLine = std::tuple<Flaw, uint64_t, std::string>; // its number and its start

class Reader {
  public:
    // Hands `use` each record of `text`, up to the first bad line. The first piece of text decides
    // the format, and only the last may end without a newline.
    template <typename Use>
    std::optional<BadLine> read(std::string_view text, Use use) {
        if (!format_) {
            format_ = detect_format(text);
        }
        while (!text.empty()) {
            const size_t unread = text.size();
            const std::string_view line = take_line(text);
            const bool is_whole = line.size() < unread;
            ++lines_;
            Record record{};
            const bool is_record = format_ && parse(*format_, line, record);
            const Flaw flaw = line.size() > kMaxLineBytes ? "long-line"
                              : is_record                 ? accept(record, line.size(), is_whole)
                                                          : skip(line, is_whole);
            if (flaw != nullptr) {
                return BadLine{flaw, lines_, line.substr(0, kQuotedBytes)};
            }
            if (is_record) {
                use(record);
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] const char* format_name() const {
        return format_ ? kFormatNames.at(static_cast<size_t>(*format_)) : nullptr;
    }
    [[nodiscard]] bool ends_with_remark() const { return records_at_last_remark_ == records_; }

    uint64_t output_lines = 0; // the traced program's own
    bool has_banner = false;
    bool shows_hex = false; // whether any record does

  private:
    static constexpr size_t kQuotedBytes = 60;
    static constexpr uint64_t kRecordsThatSetAWidth = 16;

    static bool is_banner(std::string_view line) {
        return is_remark(line) && line.find("== Lackey") != std::string_view::npos;
    }

    // The format of most lines wins, unless Lackey has signed the text: a traced program may print
    // anything, even din records.
    static std::optional<Format> detect_format(std::string_view text) {
        constexpr std::array formats = {Format::Lackey, Format::Din, Format::ExtendedDin,
                                        Format::Pin, Format::TwoColumn};
        std::array<size_t, formats.size()> votes{};
        bool is_signed = false;
        Record record{};
        while (!text.empty()) {
            const std::string_view line = take_line(text);
            is_signed = is_signed || is_banner(line);
            for (size_t index = 0; index < formats.size(); ++index) {
                votes[index] += parse(formats[index], line, record) ? 1 : 0;
            }
        }
        if (is_signed && votes[0] > 0) {
            return Format::Lackey;
        }
        const auto* const most = std::max_element(votes.begin(), votes.end());
        return *most == 0 ? std::nullopt : std::optional(formats[most - votes.begin()]);
    }

    static std::string_view take_line(std::string_view& text) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        return line;
    }

    Flaw accept(const Record& record, size_t width, bool is_whole) {
        // Half an address still parses, so only its width gives it away.
        if (!is_whole && records_ >= kRecordsThatSetAWidth && width < shortest_record_) {
            return "cut-off";
        }
        ++records_;
        shows_hex = shows_hex || record.shows_hex;
        shortest_record_ = std::min(shortest_record_, width);
        const bool may_be_empty =
            record.action == Action::CopyBack || record.action == Action::Invalidate;
        return record.size <= kMaxAccessBytes && (record.size != 0 || may_be_empty) ? nullptr
                                                                                    : "bad-size";
    }

    Flaw skip(std::string_view line, bool is_whole) {
        if (is_remark(line)) {
            has_banner = has_banner || is_banner(line);
            records_at_last_remark_ = records_;
            return nullptr;
        }
        if (!format_) {
            return "unrecognised";
        }
        if (format_ == Format::TwoColumn && records_ == 0 && is_column_heading(line)) {
            return nullptr;
        }
        if (format_ != Format::Lackey) {
            return is_whole ? "malformed" : "cut-off";
        }
        if (!is_whole && is_start_of_lackey(line)) {
            return "cut-off";
        }
        ++output_lines;
        return is_damaged_lackey(line) ? "malformed" : nullptr;
    }

    std::optional<Format> format_;
    uint64_t lines_ = 0;
    uint64_t records_ = 0;
    uint64_t records_at_last_remark_ = 0;
    size_t shortest_record_ = std::numeric_limits<size_t>::max();
};

} // namespace coldcache::trace
