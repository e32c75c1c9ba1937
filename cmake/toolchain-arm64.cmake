# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Debian's cross compiler, with libraries unpacked under RDMATRACE_SYSROOT.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RDMATRACE_SYSROOT)

# Not CMAKE_SYSROOT: the C and C++ libraries are the compiler's own.
set(CMAKE_FIND_ROOT_PATH ${RDMATRACE_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(sysroot_libraries ${RDMATRACE_SYSROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${RDMATRACE_SYSROOT}/usr/include)
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${sysroot_libraries})
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${RDMATRACE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${sysroot_libraries}/pkgconfig:${RDMATRACE_SYSROOT}/usr/share/pkgconfig)
