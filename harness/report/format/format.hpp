// The formats of `atenfuzz report`. A new one is a file with its function, and a row here.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "harness/report/format/run_report.hpp"

namespace atenfuzz {

/// Gives the whole document. Text from the run goes through markup.hpp.
using WriteReport = std::string(const RunReport& run);

WriteReport html_report, markdown_report, junit_report, summary_report;

struct ReportFormat {
  std::string_view name;
  std::string_view description;
  WriteReport* write;
};

inline constexpr std::array kReportFormats = {
    ReportFormat{"html", "one page, which needs no network", html_report},
    ReportFormat{"markdown", "a draft of a bug report for each root", markdown_report},
    ReportFormat{"junit", "test results, in which new findings fail", junit_report},
    ReportFormat{"summary", "a short page of Markdown for a CI job", summary_report},
};

}  // namespace atenfuzz
