// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

namespace rdmatrace {

// Runs the command that the arguments name, and turns its errors into an exit code.
int run(int argc, char** argv);

}  // namespace rdmatrace
