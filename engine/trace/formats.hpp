// One line of an address trace, in each of the formats that we read.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "trace/fields.hpp"

namespace coldcache::trace {

enum class Format : uint8_t { Din, ExtendedDin, Lackey, Pin, TwoColumn };
constexpr std::array kFormatNames = {"din", "extended din", "Lackey", "Pin", "two-column"};

enum class Action : char {
    Fetch = 'f',
    Load = 'l',
    Store = 's',
    Modify = 'm',     // A load, then a store.
    CopyBack = 'c',   // Writes dirty lines to memory, and keeps them.
    Invalidate = 'v', // With a size of zero, everything.
};

struct Record {
    Action action = Action::Fetch;
    uint64_t address = 0;
    uint64_t size = 0;
    std::optional<uint64_t> pc; // of a load or a store, in a format that has no fetches
    bool shows_hex = true;      // false if nothing says that the address is not decimal
};

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kLackeyLabels = "ilsm";
constexpr size_t kLackeyAddressDigits = 8; // Lackey pads shorter addresses with zeros.
constexpr size_t kLackeyLabelWidth = 3;

// Each of a format's `labels` means the Action in the same place.
inline bool read_action(char label, std::string_view labels, const char* actions, Record& record) {
    const size_t place = std::find(labels.begin(), labels.end(), label) - labels.begin();
    record.action = static_cast<Action>(actions[place]);
    return place < labels.size();
}

// Blank lines, comments and Valgrind's own messages, which any format may hold.
inline bool is_remark(std::string_view line) {
    const Fields fields(line);
    const std::string_view text = fields.rest();
    const std::string_view mark = text.substr(0, 2); // Valgrind's lines start like ==1234==.
    const bool is_message = (mark == "==" || mark == "--" || mark == "**") &&
                            text.find_first_of(kDecimalDigits) == mark.size();
    return fields.at_end() || is_message;
}

// `2 8000`. As in Dinero, the rest of the line is a comment, and an access stays within its word.
// Label 3 is an access of unknown type, which Dinero reads.
inline bool parse_din(std::string_view line, Record& record) {
    Fields fields(line);
    const char label = fields.letter();
    record.size = label == '4' ? 0 : 1; // 4 invalidates everything, and 5 one line
    return read_action(label, "012345", "lsflvv", record) && fields.hex(record.address) &&
           fields.end_field();
}

// `i 8000 4`, with the size in hex too. The rest of the line is a comment.
inline bool parse_extended_din(std::string_view line, Record& record) {
    Fields fields(line);
    return read_action(fields.letter(), "rmwicv", "llsfcv", record) && fields.hex(record.address) &&
           fields.end_field() && fields.hex(record.size) && fields.end_field();
}

// `I  00008000,4`, with the size in decimal.
inline bool parse_lackey(std::string_view line, Record& record) {
    Fields fields(line);
    return read_action(fields.letter(), kLackeyLabels, "flsm", record) &&
           fields.hex(record.address) && fields.skip(',') && fields.decimal(record.size) &&
           fields.end_field() && fields.at_end();
}

// Output that the traced program leaves without a newline ends up in front of the next record.
inline bool parse_lackey_after_output(std::string_view line, Record& record) {
    const size_t comma = line.rfind(',');
    const size_t blank = line.substr(0, comma).find_last_of(" \t");
    if (comma == kNowhere || blank == kNowhere || blank + 1 < kLackeyLabelWidth ||
        comma - blank <= kLackeyAddressDigits) {
        return false;
    }
    return !is_remark(line) && parse_lackey(line.substr(blank + 1 - kLackeyLabelWidth), record);
}

// As C's %p writes it.
inline bool read_pointer(Fields& fields, uint64_t& value) {
    value = 0;
    return fields.skip('(') ? fields.take("nil") && fields.skip(')')
                            : fields.hex(value) && fields.end_field();
}

// `0x401000: R 0x601000`. Pin's longer pinatrace adds a size in decimal, and the value.
inline bool parse_pin(std::string_view line, Record& record) {
    Fields fields(line);
    record.size = 1;
    return fields.hex(record.pc.emplace()) && fields.skip(':') &&
           read_action(fields.letter(), "rw", "ls", record) &&
           read_pointer(fields, record.address) &&
           (fields.at_end() || (fields.decimal(record.size) && fields.end_field()));
}

inline bool read_label(Fields& fields, Record& record) {
    using Label = std::pair<std::string_view, Action>;
    static constexpr std::array<Label, 15> labels = {{
        {"r", Action::Load},
        {"w", Action::Store},
        {"i", Action::Fetch},
        {"l", Action::Load},
        {"s", Action::Store},
        {"read", Action::Load},
        {"write", Action::Store},
        {"fetch", Action::Fetch},
        {"load", Action::Load},
        {"store", Action::Store},
        {"ifetch", Action::Fetch},
        {"ld", Action::Load},
        {"st", Action::Store},
        {"rd", Action::Load},
        {"wr", Action::Store},
    }};
    for (const auto& [word, action] : labels) {
        if (fields.take(word)) {
            record.action = action;
            return true;
        }
    }
    return false;
}

inline bool read_address(Fields& fields, Record& record) {
    const std::string_view text = fields.rest();
    const bool is_number = fields.hex(record.address);
    const std::string_view digits = text.substr(0, text.size() - fields.rest().size());
    record.shows_hex = std::any_of(digits.begin(), digits.end(), [](char c) { return c > '9'; });
    return is_number;
}

inline bool next_column(Fields& fields) {
    const bool has_blank = fields.end_field();
    return fields.skip(',') || fields.skip(';') || fields.skip(':') || has_blank;
}

// `R 0x1000` or `0x1000 W`. No label is a hex number, so no din record is one of these.
inline bool parse_two_columns(std::string_view line, Record& record) {
    Fields fields(line);
    record.size = 1;
    const bool has_both =
        read_label(fields, record)
            ? next_column(fields) && read_address(fields, record)
            : read_address(fields, record) && next_column(fields) && read_label(fields, record);
    return has_both && fields.end_field() && fields.at_end();
}

// Such as `op,address`.
inline bool is_column_heading(std::string_view line) {
    const auto has = [line](std::string_view word) { return line.find(word) != kNowhere; };
    return line.find_first_of(kDecimalDigits) == kNowhere &&
           (has("addr") || has("Addr") || has("ADDR"));
}

// A line has no line ending. False for one that is not a record of this format.
[[gnu::flatten]] inline bool parse(Format format, std::string_view line, Record& record) {
    switch (format) {
    case Format::Din:
        return parse_din(line, record);
    case Format::ExtendedDin:
        return parse_extended_din(line, record);
    case Format::Lackey:
        return parse_lackey(line, record) || parse_lackey_after_output(line, record);
    case Format::Pin:
        return parse_pin(line, record);
    case Format::TwoColumn:
        return parse_two_columns(line, record);
    }
    return false;
}

// Whether a line that is not a Lackey record was meant to be one, and is not the program's output.
inline bool is_damaged_lackey(std::string_view line) {
    Fields fields(line);
    const bool has_label = kLackeyLabels.find(fields.letter()) != kNowhere;
    const std::string_view word = fields.rest().substr(0, fields.rest().find_first_of(" \t"));
    return has_label && word.find_first_of(kDecimalDigits) != kNowhere &&
           (word.find(',') != kNowhere || word.size() >= kLackeyAddressDigits);
}

// Whether more text could make this line a Lackey record.
inline bool is_start_of_lackey(std::string_view line) {
    Fields fields(line);
    const bool has_label = kLackeyLabels.find(fields.letter()) != kNowhere;
    uint64_t address = 0;
    fields.hex(address);
    fields.skip(',');
    return has_label && fields.at_end();
}

} // namespace coldcache::trace
