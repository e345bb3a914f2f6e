// The commands. Each adds itself to the command line, and sets the exit status when it runs.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>

namespace atenfuzz::cli {

enum class Status : std::uint8_t { Clean = 0, NewFindings = 1, Failed = 2 };

using AddCommand = void(CLI::App& app, Status& status);

AddCommand add_run, add_fuzz, add_replay, add_minimize, add_show, add_triage, add_repro, add_bisect,
    add_accept, add_merge, add_report, add_record, add_ops, add_check;

/// The examples that end a command's help; with no command, those of the program as a whole.
std::string examples_of(std::string_view command);

/// For a command that needs no PyTorch, since scripts pass the same `--torch` to every command.
inline void ignore_torch_option(CLI::App& command) { command.add_option("--torch")->group(""); }

}  // namespace atenfuzz::cli
