// The bindings for replaying a trace.
#pragma once

#include <pybind11/stl.h>

#include "bindings/convert.hpp"
#include "trace/reader.hpp"
#include "trace/replay.hpp"

namespace py = pybind11;

namespace coldcache {
namespace trace {

inline void bind_reader(py::module_& module) {
    py::enum_<Format>(module, "TraceFormat")
        .value("DIN", Format::Din)
        .value("EXTENDED_DIN", Format::ExtendedDin)
        .value("LACKEY", Format::Lackey);
    py::enum_<Flaw>(module, "Flaw")
        .value("UNRECOGNISED", Flaw::Unrecognised)
        .value("MALFORMED", Flaw::Malformed)
        .value("CUT_OFF", Flaw::CutOff)
        .value("LONG_LINE", Flaw::LongLine)
        .value("BAD_SIZE", Flaw::BadSize);
    py::class_<BadLine>(module, "BadLine")
        .def_readonly("flaw", &BadLine::flaw)
        .def_readonly("number", &BadLine::number)
        .def_property_readonly("text", [](const BadLine& line) { return py::bytes(line.text); });
    const auto read = [](Reader& reader, std::string_view text, Replay& replay) {
        return reader.read(text, [&](const Record& record) { replay.apply(record); });
    };
    py::class_<Reader>(module, "TraceReader")
        .def(py::init())
        .def("read", read, py::call_guard<py::gil_scoped_release>())
        .def_property_readonly("format", &Reader::format)
        .def_property_readonly("output_lines", &Reader::output_lines)
        .def_property_readonly("has_banner", &Reader::has_banner)
        .def_property_readonly("ends_with_remark", &Reader::ends_with_remark);
    module.attr("MAX_TRACE_LINE_BYTES") = kMaxLineBytes;
    module.attr("MAX_TRACE_ACCESS_BYTES") = kMaxAccessBytes;
}

inline void bind_replay(py::module_& module) {
    py::class_<Tally>(module, "Tally")
        .def_readonly("accesses", &Tally::accesses)
        .def_readonly("compulsory", &Tally::compulsory)
        .def_readonly("capacity", &Tally::capacity)
        .def_readonly("conflict", &Tally::conflict)
        .def_readonly("write_arounds", &Tally::write_arounds);
    const auto create = [](py::handle icache, py::handle dcache, uint64_t seed) {
        return std::make_unique<Replay>(read_level(icache), read_level(dcache), seed);
    };
    py::class_<Replay>(module, "Replay")
        .def(py::init(create))
        .def_readonly("fetches", &Replay::fetches)
        .def_readonly("loads", &Replay::loads)
        .def_readonly("stores", &Replay::stores)
        .def_readonly("flushes", &Replay::flushes)
        .def_property_readonly("icache", &Replay::icache)
        .def_property_readonly("dcache", &Replay::dcache);
}

} // namespace trace

inline void bind_trace(py::module_& module) {
    trace::bind_replay(module);
    trace::bind_reader(module);
}

} // namespace coldcache
