"""What a cluster's workers must have in common with the command that uses them."""

import shutil

import pytest

from sim.runner import build


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(build.PACKAGE, tmp_path / "sim", ignore=shutil.ignore_patterns("__pycache__"))


def test_a_change_to_any_kind_of_file_in_any_part_makes_another_checksum(copy):
    files = {(file.relative_to(copy).parts[0], file.suffix): file for file in sorted(copy.rglob("*.*"))}
    assert {("scenario", ".py"), ("scenario", ".yaml"), ("mechanisms", ".py"), ("harnesses", ".toml")} < set(
        files
    )
    checksums = [build.checksum(copy)]
    for file in files.values():
        file.write_bytes(file.read_bytes() + b"#")
        checksums.append(build.checksum(copy))
    assert len(set(checksums)) == 1 + len(files)


def test_a_file_s_name_counts(copy):
    (copy / "mechanisms/snip.py").rename(copy / "mechanisms/snipped.py")
    assert build.checksum(copy) != build.checksum(build.PACKAGE)


def test_line_endings_and_what_a_machine_leaves_behind_do_not_count(copy):
    rule = copy / "mechanisms/snip.py"
    rule.write_bytes(rule.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    (copy / "model/__pycache__").mkdir()
    (copy / "model/__pycache__/kernel.nbc").write_text("compiled")
    (copy / ".DS_Store").write_text("a view")
    assert build.checksum(copy) == build.checksum(build.PACKAGE)


@pytest.mark.parametrize(
    ("library", "version", "is_same"),
    [("genai-prices", "2.3.2", False), ("numpy", "2.4.1", False), ("numpy", "2.3.2", True)],
)
def test_other_prices_or_other_random_numbers_make_another_build(monkeypatch, library, version, is_same):
    versions = {"genai-prices": "2.3.1", "numpy": "2.3.1"}
    monkeypatch.setattr(build, "version", versions.get)
    before = build.this_build.__wrapped__()
    versions[library] = version
    assert (build.this_build.__wrapped__() == before) == is_same
    assert build.checksum(build.PACKAGE) in before
