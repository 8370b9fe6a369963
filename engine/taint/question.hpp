// What a tainted run is asked, and what it answers. engines/taint.py describes the fields.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace coldcache {

// What the observer could tell runs apart by. With none of these, it is the line of each access.
struct Sight {
    bool time = false;
    bool caches = false;    // hits, misses and what is left in them
    bool bytes = false;     // of each access, and the time of each multiply and divide
    bool constants = false; // which read-only lines were ever touched
};

struct Declassifier {
    uint32_t function;
    int32_t argument; // that points to the bytes, or -1 for the result
    uint32_t start, size;
};

struct Question {
    Sight sight;
    bool varies_inputs = false;
    bool has_timer = false;
    bool has_switches = false;
    uint32_t line_bytes = 4;
    std::vector<uint8_t> undisturbed_caches, seeded_caches;
    std::vector<std::pair<uint32_t, uint32_t>> constants;
    std::vector<uint32_t> functions;
    std::vector<Declassifier> declassifiers;
};

// An instruction, under one chain of calls, that a secret reaches in a way that the observer may
// see.
struct Reach {
    std::string kind;
    uint32_t pc = 0;
    std::vector<uint32_t> calls, route;
    uint32_t low = 0, high = 0; // of its addresses
    uint32_t address = 0;       // the first
    std::vector<std::pair<uint32_t, uint32_t>> compared;
    // Its times, and a hash of what it did, for each count of values declassified before.
    std::map<uint32_t, std::pair<uint64_t, uint64_t>> history;
};

struct Answer {
    std::vector<Reach> reaches;
    std::map<uint32_t, uint8_t> public_branches; // by pc: 1 if it has been skipped, and 2 if taken
    bool is_general = true;
    bool reads_secret = false;
    std::string lost; // why the taint could not be followed
    uint32_t lost_at = 0;
    std::vector<uint64_t> declassified; // a running hash, after each value
    std::vector<uint32_t> declassifiers_run;
};

} // namespace coldcache
