// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/flags/run.h"

int main(int argc, char** argv) { return rdmatrace::run(argc, argv); }
