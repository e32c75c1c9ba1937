// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An ELF file with what the loader looks for in a .ko.
__attribute__((section(".BTF"), used)) static const char types[8] = "its BTF";

int stand_in_variable;
int stand_in_import(void);

int stand_in_function(void) { return stand_in_import(); }
