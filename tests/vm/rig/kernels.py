# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The kernels that guests boot: Debian's, or a tree that the user built."""

import lzma
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from . import apt, cache, debug_kernel, modules
from .host import RigError, run, say


@dataclass(frozen=True)
class Recipe:
    archive: apt.Archive
    # Patterns for the release, best first.
    releases: tuple[str, ...]
    # Set where Debian 12's compiler can build modules for the kernel.
    series: str | None = None


@dataclass(frozen=True)
class OffsetBug(Recipe):
    """Any kernel of a flavour whose rxe loses page offsets. `releases` are known to boot."""

    flavour: str = ""


ARM64 = apt.Archive("arm64", (*apt.BOOKWORM, "bookworm-backports"))
RECIPES = {
    "6.12": Recipe(apt.Archive("amd64"), (r"6\.12\.\d+\+deb12-amd64",),
                   "6.12"),
    "6.1": Recipe(apt.Archive("amd64"), (r"6\.1\.0-\d+-amd64",), "6.1"),
    "newest": Recipe(apt.Archive("amd64", ("forky",)),
                     (r"[\d.]+\+deb14(\.\d+)?-amd64",)),
    "5.10": Recipe(apt.Archive("amd64", ("bullseye",)),
                   (r"5\.10\.0-\d+-amd64",)),
    "arm64-offset-bug": OffsetBug(ARM64, (r"6\.12\.43\+deb12-arm64-16k",), flavour="arm64-16k"),
    "arm64-fixed": Recipe(ARM64, (r"6\.12\.\d+\+deb12-arm64-16k",)),
    "ppc64el-offset-bug": OffsetBug(apt.Archive("ppc64el", ARM64.suites),
                                    (r"6\.12\.95\+deb12-powerpc64le-64k",),
                                    flavour="powerpc64le-64k"),
}
NAMES = (*RECIPES, "debug")
NO_OFFSET_BUG = ("Debian's archive has no kernel left whose rxe loses page offsets. `scripts/demo "
                 "slow-reset` needs none, and traces/samples/lost-page-offset.bin is a recording "
                 "of the bug. To boot it, build Linux 6.12.43 with 16 KiB pages for arm64, and "
                 "give tests/vm/guest the tree's path")


@dataclass(frozen=True)
class Kernel:
    """`folder` holds vmlinuz, config and lib/modules/RELEASE."""

    name: str
    arch: str
    folder: Path
    # Where `make M=...` runs, if modules can be built for this kernel.
    headers: Path | None
    # The version of Debian's linux-source package that has its siw.
    series: str | None

    @property
    def modules(self) -> Path:
        return next((self.folder / "lib/modules").iterdir())

    @property
    def release(self) -> str:
        return self.modules.name


def get(name: str) -> Kernel:
    """`name` is one of NAMES, or the path of a built kernel tree."""
    if name == "debug":
        return _from_tree(debug_kernel.tree())
    if "/" in name:
        return _from_tree(Path(name).resolve())
    if name not in RECIPES:
        raise RigError(f"no kernel named {name}: give the path of a built "
                       f"tree, or one of {', '.join(NAMES)}")
    recipe = RECIPES[name]
    folder = cache.entry(f"kernel-{name}", (recipe, modules.WANTED, modules.DRIVER_FOLDERS),
                         lambda into: _fetch(recipe, into))
    headers = next(folder.glob(f"usr/src/*-{recipe.archive.arch}"), None)
    return Kernel(name, recipe.archive.arch, folder, headers, recipe.series)


def _release(recipe: Recipe) -> str:
    for pattern in recipe.releases:
        package = recipe.archive.newest(f"linux-image-{pattern}")
        if package:
            return package.removeprefix("linux-image-")
        say(f"the archive has no linux-image-{pattern}")
    if not isinstance(recipe, OffsetBug):
        raise RigError("the kernel has left Debian's archive: update RECIPES")
    # The bug came with Linux 6.3. If the oldest since then has the fix, all have.
    packages = recipe.archive.matching(rf"linux-image-6\.([3-9]|\d\d)\.\d+\+\w+-{recipe.flavour}")
    if not packages:
        raise RigError(NO_OFFSET_BUG)
    return packages[0].removeprefix("linux-image-")


def _has_offset_bug(tree: Path) -> bool:
    """The fix gave rxe's MRs a member of this name, which the module's BTF has."""
    module = next(tree.rglob("rdma_rxe.ko*"))
    image = module.read_bytes()
    return b"\0page_info\0" not in (lzma.decompress(image) if module.suffix == ".xz" else image)


def _fetch(recipe: Recipe, into: Path) -> None:
    release = _release(recipe)
    packages = [f"linux-image-{release}"]
    if recipe.archive.newest(f"linux-binary-{recipe.releases[0]}"):
        packages = [f"linux-{part}-{release}"
                    for part in ("base", "binary", "modules")]
    whole = into / "whole"
    (whole / "usr/lib").mkdir(parents=True)
    (whole / "lib").symlink_to("usr/lib")
    with recipe.archive.download(packages) as debs:
        for deb in debs:
            apt.unpack(deb, whole, "--exclude=*/kernel/sound",
                       "--exclude=*/drivers/gpu", "--exclude=*/drivers/media")
    tree = whole / "lib/modules" / release
    if isinstance(recipe, OffsetBug) and not _has_offset_bug(tree):
        raise RigError(NO_OFFSET_BUG)
    for name in ("vmlinuz", "config"):
        # On ppc64el the image is not compressed, and is called vmlinux.
        places = (tree / name, *whole.glob(f"boot/{name[:6]}*-{release}"))
        shutil.copy(next(p for p in places if p.exists()), into / name)
    modules.link_wanted(tree, into / "lib/modules" / release)
    shutil.rmtree(whole)
    if recipe.series:
        fetch_headers(recipe, release, into)


def fetch_headers(recipe: Recipe, release: str, into: Path) -> Path:
    """Returns the folder for `make M=...`."""
    version = release.partition(f"-{recipe.archive.arch}")[0]
    kbuild = version if "+" in version else recipe.series
    # kbuild's tools run here, whatever they build for.
    for archive, packages in (
            (recipe.archive, [f"linux-headers-{release}", f"linux-headers-{version}-common"]),
            (replace(recipe.archive, arch="amd64"), [f"linux-kbuild-{kbuild}"])):
        with archive.download(packages) as debs:
            for deb in debs:
                apt.unpack(deb, into, "--exclude=./lib/modules")
    # Debian's Makefile names the common headers by their installed path.
    makefile = into / f"usr/src/linux-headers-{release}/Makefile"
    makefile.write_text(makefile.read_text().replace(
        "/usr/src/", "$(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)/"))
    return makefile.parent


def _from_tree(tree: Path) -> Kernel:
    images = {"amd64": tree / "arch/x86/boot/bzImage",
              "arm64": tree / "arch/arm64/boot/Image"}
    arch = next((a for a, image in images.items() if image.exists()), "")
    if not arch:
        raise RigError(f"{tree} has no bzImage or Image: build it first")

    def install(into: Path) -> None:
        shutil.copy(images[arch], into / "vmlinuz")
        shutil.copy(tree / ".config", into / "config")
        run("make", "-C", tree, "modules_install", "INSTALL_MOD_STRIP=1",
            "ARCH=" + ("x86" if arch == "amd64" else arch),
            f"INSTALL_MOD_PATH={into}")
        for link in ("build", "source"):
            for path in into.glob(f"lib/modules/*/{link}"):
                path.unlink()

    built = [images[arch], *sorted(tree.rglob("*.ko"))]
    stamps = [(file, file.stat().st_mtime_ns) for file in built]
    folder = cache.entry("kernel-own", stamps, install)
    return Kernel("own", arch, folder, tree if arch == "amd64" else None, None)
