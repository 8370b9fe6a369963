// Reading the engine's configuration from the Python objects, which have already checked it.
#pragma once

#include <algorithm>

#include <pybind11/stl.h>

#include "plan/runner.hpp"

namespace py = pybind11;

namespace coldcache {

// Converts an attribute to whatever type it is assigned to.
struct Field {
    py::handle object;
    const char* name;

    template <typename Value>
    operator Value() const {
        return object.attr(name).cast<Value>();
    }
};

inline std::string text(py::handle object, const char* name) {
    return Field{object, name};
}

inline Features read_features(py::handle core) {
    const std::map<std::string, Isa> isas = {
        {"armv4", Isa::Armv4}, {"armv4t", Isa::Armv4t}, {"armv5te", Isa::Armv5te}};
    return {isas.at(text(core, "isa")), Field{core, "aes_instructions"}};
}

inline CoreTiming read_timing(py::handle core) {
    CoreTiming timing{};
    timing.alu_cycles = Field{core, "alu_cycles"};
    timing.register_shift_cycles = Field{core, "register_shift_cycles"};
    timing.shifted_operand_delay = Field{core, "shifted_operand_delay"};
    timing.skipped_cycles = Field{core, "skipped_cycles"};
    timing.load_cycles = Field{core, "load_cycles"};
    timing.word_load_delay = Field{core, "word_load_delay"};
    timing.byte_load_delay = Field{core, "byte_load_delay"};
    timing.halfword_load_delay = Field{core, "halfword_load_delay"};
    timing.signed_load_delay = Field{core, "signed_load_delay"};
    timing.store_cycles = Field{core, "store_cycles"};
    timing.ldm_extra_cycles = Field{core, "ldm_extra_cycles"};
    timing.stm_extra_cycles = Field{core, "stm_extra_cycles"};
    timing.multiple_min_cycles = Field{core, "multiple_min_cycles"};
    timing.taken_branch_cycles = Field{core, "taken_branch_cycles"};
    timing.indirect_branch_cycles = Field{core, "indirect_branch_cycles"};
    timing.load_pc_cycles = Field{core, "load_pc_cycles"};
    timing.ldm_pc_extra_cycles = Field{core, "ldm_pc_extra_cycles"};
    timing.branch_target_entries = Field{core, "branch_target_entries"};
    timing.predicted_branch_cycles = Field{core, "predicted_branch_cycles"};
    timing.multiply_cycles = Field{core, "multiply_cycles"};
    timing.accumulate_extra_cycles = Field{core, "accumulate_extra_cycles"};
    timing.long_multiply_extra_cycles = Field{core, "long_multiply_extra_cycles"};
    timing.multiply_delay = Field{core, "multiply_delay"};
    timing.multiply_step_bits = core.attr("multiply_step_bits").cast<std::vector<uint32_t>>();
    timing.aes_cycles = Field{core, "aes_cycles"};
    timing.aes_delay = Field{core, "aes_delay"};
    return timing;
}

// A cache that only fetches has no count of accesses, and never adds to the one that it is given.
inline Count find_count(const std::string& name) {
    const auto* const found = std::find(kCountNames.begin(), kCountNames.end(), name);
    return static_cast<Count>(found == kCountNames.end() ? 0 : found - kCountNames.begin());
}

inline LevelConfig read_level(py::handle level) {
    const py::object cache = level.attr("cache");
    LevelConfig config;
    config.id = Field{level, "id"};
    config.next = Field{level, "next"};
    config.line_bytes = Field{level, "line_bytes"};
    config.cache = {Field{level, "sets"}, Field{cache, "ways"},
                    policies().at(text(cache, "policy")), Field{cache, "write_allocate"}};
    config.buffers_stores = Field{level, "buffers_stores"};
    config.locked_lines = level.attr("lock").attr("lines").cast<std::vector<uint32_t>>();
    config.locked_ways = Field{level.attr("lock"), "whole_ways"};
    config.misses = find_count(text(level, "name") + "_misses");
    config.accesses = find_count(text(level, "name") + "_accesses");
    return config;
}

inline AddressMap read_map(py::handle map) {
    AddressMap result{{}, Field{map, "elsewhere"}};
    for (const py::handle region : map.attr("regions")) {
        result.regions.push_back(
            {Field{region, "start"}, Field{region, "size"}, Field{region, "level"}});
    }
    return result;
}

inline HierarchyConfig read_hierarchy(py::handle machine, py::handle hierarchy) {
    HierarchyConfig config{
        {}, {}, read_map(hierarchy.attr("code")), read_map(hierarchy.attr("data"))};
    config.memory.fill_cycles = Field{machine.attr("memory"), "line_fill_cycles"};
    config.memory.transfer_cycles = Field{machine.attr("memory"), "transfer_cost"};
    config.memory.buffer_entries = Field{machine.attr("write_buffer"), "entries"};
    config.memory.buffer_entry_bytes = Field{machine.attr("write_buffer"), "entry_bytes"};
    for (const py::handle level : hierarchy.attr("levels")) {
        config.caches.push_back(read_level(level));
    }
    return config;
}

inline steps::Steps read_steps(py::handle sequence);

inline steps::Step read_step(py::handle step) {
    using namespace steps;
    const std::string kind = text(py::type::handle_of(step), "__name__");
    const auto field = [step](const char* name) { return Field{step, name}; };
    if (kind == "Store") {
        return {Store{field("address"), field("data")}};
    }
    if (kind == "Feed") {
        return {Feed{field("address"), field("size")}};
    }
    if (kind == "Collect") {
        return {Collect{field("address"), field("size")}};
    }
    if (kind == "Call") {
        const std::map<std::string, Role> roles = {{"measured", Role::Measured},
                                                   {"unmeasured", Role::Unmeasured},
                                                   {"polluter", Role::Polluter}};
        const Role role = roles.at(text(step, "role"));
        return {Call{field("entry"), field("registers"), field("stack_pointer"), role}};
    }
    if (kind == "Touch") {
        return {Touch{field("lines")}};
    }
    if (kind == "KernelFlush") {
        return {KernelFlush{field("spared"), field("cycles"), field("dirty_line_cycles")}};
    }
    if (kind == "Repeat") {
        return {Repeat{field("count"), read_steps(step.attr("steps"))}};
    }
    const std::map<std::string, Step> without_fields = {
        {"NextRow", {NextRow{}}}, {"Reset", {Reset{}}}, {"Mark", {Mark{}}},  {"Rewind", {Rewind{}}},
        {"Switch", {Switch{}}},   {"Prime", {Prime{}}}, {"Probe", {Probe{}}}};
    return without_fields.at(kind);
}

inline steps::Steps read_steps(py::handle sequence) {
    steps::Steps result;
    for (const py::handle step : sequence) {
        result.push_back(read_step(step));
    }
    return result;
}

inline std::unique_ptr<Job> read_job(py::handle given, py::handle hierarchy, Method method) {
    const py::object machine = given.attr("machine");
    const py::object guest = given.attr("guest");
    const py::object plan = given.attr("plan");

    auto job = std::make_unique<Job>();
    job->method = method;
    job->machine = {read_features(machine.attr("core")), read_timing(machine.attr("core")),
                    read_hierarchy(machine, hierarchy)};
    for (const py::handle segment : guest.attr("segments")) {
        job->segments.push_back({Field{segment, "address"}, Field{segment, "size"},
                                 Field{segment, "data"}, Field{segment, "writable"},
                                 Field{segment, "executable"}});
    }
    job->plan = {read_steps(plan.attr("prologue")), read_steps(plan.attr("trial")),
                 read_steps(plan.attr("switch")),
                 plan.attr("quantum").cast<std::optional<uint64_t>>().value_or(0),
                 Field{plan, "switch_seed_step"}};
    job->max_instructions = Field{given.attr("options"), "max_instructions"};
    job->covered = guest.attr("supplied_spans").cast<std::vector<Coverage::Span>>();
    job->counts_fills = Field{given, "fills"};
    return job;
}

} // namespace coldcache
