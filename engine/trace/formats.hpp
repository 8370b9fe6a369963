// One line of an address trace, in each of the formats that we read.
#pragma once

#include <cstdint>
#include <string_view>

namespace coldcache::trace {

enum class Format : uint8_t { Din, ExtendedDin, Lackey };

enum class Action : uint8_t {
    Fetch,
    Load,
    Store,
    Modify,     // A load, then a store.
    CopyBack,   // Writes dirty lines to memory, and keeps them.
    Invalidate, // With a size of zero, everything.
};

struct Record {
    Action action;
    uint64_t address;
    uint64_t size;
};

// A line has no line ending. False for one that is not a record of this format.
bool parse(Format format, std::string_view line, Record& record);

// Blank lines, comments and Valgrind's own messages, which any format may hold.
bool is_remark(std::string_view line);

// Whether a line that is not a Lackey record was meant to be one, and is not the program's output.
bool is_damaged_lackey(std::string_view line);

// Whether more text could make this line a Lackey record.
bool is_start_of_lackey(std::string_view line);

} // namespace coldcache::trace
